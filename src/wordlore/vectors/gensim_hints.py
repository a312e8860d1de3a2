"""Hints for the attributes of gensim's `KeyedVectors` that `Vectors` doesn't have."""

# Each key lists attribute names, separated by spaces.
_REPLACEMENTS = {
    "wv": "the vectors themselves: omit `.wv`",
    "vocab": "key_to_index",
    "index2word index2entity": "index_to_key",
    "has_index_for": "`word in vectors`",
    "get_vector word_vec": "vectors[word], or for norm=True get_mean_vector([word])",
    "get_normed_vectors vectors_norm unit_normalize_all": "vectors.vectors * vectors.inverse_norms[:, None]",
    "fill_norms init_sims": "norms, which are computed on first use",
    "get_vecattr expandos": "counts",
    "similar_by_word similar_by_key similar_by_vector": "most_similar",
    "most_similar_to_given": "most_similar(word, within=words)",
    "distance": "1 - vectors.similarity(first, second)",
    "closer_than words_closer_than": "most_similar(first, topn=vectors.rank(first, second) - 1)",
    "vectors_for_all": "guess(words)",
    "add_vector add_vectors": "wordlore.Vectors(words, matrix), since vectors are read-only",
    "load load_word2vec_format": "wordlore.load(path)",
    "save_word2vec_format": "save(path), with the extension .vec or .bin",
    "evaluate_word_pairs": "wordlore.evaluate(vectors, pairs=path)",
    "evaluate_word_analogies": "wordlore.evaluate(vectors, analogies=path)",
    "train build_vocab intersect_word2vec_format": "wordlore.train(corpus, init=vectors)",
    "add_lifecycle_event allocate_vecattrs cosine_similarities log_accuracy log_evaluate_word_pairs rank_by_centrality "
    "relative_cosine_similarity resize_vectors set_vecattr similarity_unseen_docs sort_by_descending_frequency": (
        'gensim for this: vectors.save("vectors.bin") writes a file that it loads with '
        'KeyedVectors.load_word2vec_format("vectors.bin", binary=True)'
    ),
}


def build_attribute_error(name: str) -> AttributeError:
    """Return the error for the missing attribute `name`, with a hint if gensim has it."""
    hint = next((f" Use {replacement}." for names, replacement in _REPLACEMENTS.items() if name in names.split()), "")
    return AttributeError(f"'Vectors' has no attribute {name!r}.{hint}")
