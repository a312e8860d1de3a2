"""Builds the vectors of Table 3 and runs the ablation, reusing cached runs."""

import wordlore
from reproduce.faruqui_dyer.lsa import train_lsa
from reproduce.run_cache import hash_file
from wordlore.lexicon import SOURCES

TASKS = {"ws353": "WS-353", "rg65": "RG-65", "simlex": "SimLex", "sst": "SST", "np": "NP"}
SKIPGRAM, GLOVE, LSA = DISTRIBUTIONAL = "Skip-Gram", "GloVe", "LSA"
SPARSE, DENSE, JOINED = "Ling Sparse", "Ling Dense", "Skip-Gram ⊕ Ling Sparse"
RESCALED = "Skip-Gram at real length ⊕ Ling Sparse"
WEIGHTED, ENRICHED, FUSED = "Skip-Gram fused with Ling Sparse", "Enriched", "Skip-Gram fused with Enriched"
# The parts of the enriched recipe that come from a source of another name.
_SOURCE_BY_PART = {"synsets": "wordnet", "definitions": "wordnet", "fields": "wordnet", "frames": "framenet"}


def build_table_vectors(cache, *, skipgram, glove, corpus, dim, min_count, custom_sources=None, real_lengths=None):
    """Return the path of the vectors for each row of Table 3, in order.

    `custom_sources` maps source names to the user's files. `real_lengths` is a file of unnormalized skip-gram vectors,
    whose mean norm is applied to `skipgram` in an additional row.
    """
    custom_sources = custom_sources or {}
    sources = [f"{name}={custom_sources[name]}" if name in custom_sources else name for name in SOURCES]
    source_hashes = sorted([name, hash_file(path)] for name, path in custom_sources.items())

    def build_paper_vectors(title, dense):
        key = ["paper", source_hashes, dense]
        return cache.compute_vectors(title, key, lambda: wordlore.build_lexicon("paper", sources=sources, dense=dense))

    def fuse_with_skipgram(title, lexicon, method):
        key = lexicon and ["fusion", hash_file(skipgram), lexicon.name, method]
        return key and cache.compute_vectors(title, key, lambda: wordlore.fuse(lexicon, skipgram, method=method))

    rows = {SKIPGRAM: skipgram, GLOVE: glove}
    rows[LSA] = cache.compute_vectors(
        LSA, [LSA, hash_file(corpus), dim, min_count], lambda: train_lsa(corpus, dim, min_count)
    )
    rows[SPARSE], rows[DENSE] = build_paper_vectors(SPARSE, None), build_paper_vectors(DENSE, dim)
    rows[JOINED] = fuse_with_skipgram(JOINED, rows[SPARSE], "plain")
    if real_lengths:
        key = rows[SPARSE] and ["rescaled", hash_file(skipgram), hash_file(real_lengths), rows[SPARSE].name]
        rows[RESCALED] = key and cache.compute_vectors(
            RESCALED, key, lambda: wordlore.fuse(rows[SPARSE], rescale_vectors(skipgram, real_lengths), method="plain")
        )
    rows[WEIGHTED] = fuse_with_skipgram(WEIGHTED, rows[SPARSE], "weighted")
    rows[ENRICHED] = cache.compute_vectors(ENRICHED, [ENRICHED], wordlore.build_lexicon)
    rows[FUSED] = fuse_with_skipgram(FUSED, rows[ENRICHED], "weighted")
    return rows


def rescale_vectors(path, reference_path):
    """Return the vectors in `path`, with every row scaled to the mean norm of those in `reference_path`."""
    vectors = wordlore.load(path)
    return vectors.with_parts(
        vectors.vectors * vectors.inverse_norms[:, None] * wordlore.load(reference_path).norms.mean()
    )


def run_ablation(cache, title, path, tasks):
    """Return the scores without each source's columns. The vocabulary is unchanged, so the items are the same."""

    def evaluate_ablations():
        vectors = wordlore.load(path)
        sources = {part: _SOURCE_BY_PART.get(part, part) for part in vectors.parts}
        rows = {title: vectors} | {
            f"without {source}": vectors.part(*remaining_parts)
            for source in sources.values()
            if (remaining_parts := [part for part in sources if sources[part] != source])
        }
        return wordlore.evaluate(rows, tasks)

    return (
        cache.compute_results(f"Ablation of {title}", ["ablation", path.name, tasks], evaluate_ablations)
        if path
        else {}
    )
