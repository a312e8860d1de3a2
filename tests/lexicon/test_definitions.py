import numpy as np

from wordlore.lexicon.enriched import definitions


def parse_sequentially(tokens):
    """Yield the row, position and role of each word in one definition, with a token-by-token state machine."""
    position, role, was_negated = 1, definitions._PLAIN, False
    for token in tokens:
        if token == definitions._NEGATION or (token == definitions._OR and was_negated):
            role = max(role, definitions._NEGATED)
        elif token >= 0:
            yield token, position, role
            if role != definitions._BRACKETED:
                position, role, was_negated = position + 1, definitions._PLAIN, role == definitions._NEGATED
        elif token == definitions._SEMICOLON:
            position, role, was_negated = 1, definitions._PLAIN, False
        elif token != definitions._OR:
            role = definitions._BRACKETED if token == definitions._OPEN else definitions._PLAIN


def test_vectorized_roles_match_a_state_machine():
    random = np.random.default_rng(0)
    synsets, codes = np.sort(random.integers(2000, size=30_000)), random.integers(-5, 6, size=30_000)
    expected = [(synset, *word) for synset in range(2000) for word in parse_sequentially(codes[synsets == synset])]
    np.testing.assert_array_equal(np.column_stack(definitions._assign_roles(synsets, codes)), expected)
