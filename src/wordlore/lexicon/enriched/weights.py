"""The enriched recipe's weights. benchmarks/tune_lexicons.py tunes most of them, on development pairs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    """The hyperparameters of the recipe. A field that ends in `_power` is an exponent."""

    # A sense's weight is (1 + tagged count) ** count_power / rank ** rank_power, times `proper` for a proper noun.
    count_power: float = 0.33
    rank_power: float = 0.16
    proper: float = 0.4
    # The factor for the senses that a form inherits from its lemma, as `left` does from `leave`.
    inflected: float = 0.3

    # The weight of each relation, which is divided by the synset's out-degree ** fan_power.
    hypernym: float = 0.9
    hyponym: float = 0.7
    similar: float = 0.48
    see_also: float = 0.5
    derived: float = 0.4
    entailed: float = 0.3
    attribute: float = 0.3
    whole: float = 0.2
    piece: float = 0.1
    topic: float = 0.2
    fan_power: float = 0.33

    # Synset columns. Ancestors above the hypernym start at `ancestor` and shrink by `decay` with each level.
    ancestor: float = 0.35
    decay: float = 0.88
    opposite: float = 0.9
    specificity_power: float = 1.2
    # Each summed value is raised to this power: above 1, a word's main features count for more.
    synset_power: float = 1.2

    # Definition columns: a synset's own words, those of its definition, and those of its neighbors.
    lemma_weight: float = 1.5
    typicality_power: float = 0.2
    synset_size_power: float = 0.2
    position_power: float = 0.3
    negated: float = 0.5
    bracketed: float = 0.4
    example: float = 0.15
    rarity_power: float = 1.5
    neighbor_words: float = 0.6
    opposite_words: float = 0.4
    definition_power: float = 0.8

    # Roget's columns.
    head: float = 1.0
    paragraph: float = 0.67
    group: float = 0.7
    smallness_power: float = 0.67
    # The exponent of the relative frequency of an entry's part of speech, for Roget and FrameNet.
    usage_power: float = 0.5

    parent_frame: float = 0.27

    # The magnitude of a word's negative value in its own `Anto.` column.
    self_antonym: float = 0.67
    antonym_power: float = 0.3

    # Other languages. A sense counts as (1 + the synset's tagged count in English) ** linked_count_power.
    linked_count_power: float = 0.1
    # The weight of the senses of a word's English translations, relative to its direct senses.
    indirect_sense: float = 1.0

    # Each part's squared row norm, relative to that of `synsets`.
    definitions: float = 1.0
    roget: float = 0.4
    antonyms: float = 0.28
    frames: float = 0.053
    fields: float = 0.016
