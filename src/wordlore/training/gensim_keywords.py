"""The hints for callers who pass `train` the keywords of gensim's Word2Vec and FastText."""

_REPLACEMENTS = {
    "vector_size": "Use dim=.",
    "size": "Use dim=.",
    "workers": "Use threads=.",
    "iter": "Use epochs=.",
    "max_final_vocab": "Use max_vocab=.",
    "max_vocab_size": "Use max_vocab= to limit the words, or memory= to limit the memory.",
    "min_alpha": "Omit it: learning_rate= is the initial rate, which decays to 0.",
    "callbacks": "Use progress=.",
    "compute_loss": "Omit it: the losses are in the result's record.",
    "trim_rule": "Use vocabulary= to fix the words.",
    **dict.fromkeys(("sentences", "corpus_file", "corpus_iterable"), "Pass the corpus as the first argument."),
    **dict.fromkeys(("sg", "hs", "negative", "ns_exponent", "cbow_mean"), "Omit it, or choose with model=."),
    **dict.fromkeys(("min_n", "max_n", "bucket", "word_ngrams"), "Omit it, or pass no_morphology=True."),
    **dict.fromkeys(("sample", "batch_words", "shrink_windows", "sorted_vocab", "hashfxn", "null_word"), "Omit it."),
}
GENSIM_KEYWORD_HINTS = {name: f"{name}= is gensim's keyword. {hint}" for name, hint in _REPLACEMENTS.items()}
