"""Counts how many of a word's ten nearest neighbors have its grammatical form.

A word's form is its most frequent Penn Treebank tag in CoNLL-2000. The past tense and the past participle are merged,
as are comparative adjectives and adverbs. A word that is not in CoNLL-2000 is classified by its suffix.
"""

import gzip
from collections import Counter, defaultdict

from wordlore.resources import locate

WORDS = ("established", "providing", "worse")
PAST, GERUND, COMPARATIVE = FORMS = "past", "-ing", "comparative"
_FORM_BY_TAG = {"VBD": PAST, "VBN": PAST, "VBG": GERUND, "JJR": COMPARATIVE, "RBR": COMPARATIVE}
_FORM_BY_SUFFIX = {"ed": PAST, "ing": GERUND, "er": COMPARATIVE}
# Three words are too few for a test, so this many of the most frequent words of each form are added.
SAMPLE_SIZE = 100


def read_forms():
    tags = defaultdict(Counter)
    for file in ("train.txt.gz", "test.txt.gz"):
        with gzip.open(locate("conll2000", file), "rt", encoding="utf-8") as lines:
            for word, tag, _ in filter(None, map(str.split, lines)):
                tags[word.lower()][_FORM_BY_TAG.get(tag, tag)] += 1
    return {word: counts.most_common(1)[0][0] for word, counts in tags.items()}


def classify_form(word, forms):
    return forms.get(word) or next((name for suffix, name in _FORM_BY_SUFFIX.items() if word.endswith(suffix)), None)


def find_same_form_neighbors(models):
    """Return (neighbor, has the same form) pairs for each model and word. The `models` must have one vocabulary."""
    forms, vocabulary = read_forms(), next(iter(models.values()))
    words = [word for word in WORDS if word in vocabulary]
    for name in FORMS:
        words += [word for word in vocabulary if forms.get(word) == name][:SAMPLE_SIZE]
    words = list(dict.fromkeys(words))
    return {
        model: {
            word: [(neighbor, classify_form(neighbor, forms) == classify_form(word, forms)) for neighbor, _ in nearest]
            for word, nearest in zip(words, vectors.most_similar_batch(words, topn=10), strict=True)
        }
        for model, vectors in models.items()
    }
