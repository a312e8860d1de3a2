"""The values that the paper reports."""

from reproduce.faruqui_dyer.experiments import DENSE, GLOVE, JOINED, LSA, RESCALED, SKIPGRAM, SPARSE

SPARSITY, FEATURES_PER_WORD, WORDS_PER_FEATURE = 99.9, 34, 15

FEATURES = ("Pol.Pos", "Color.Pink", "SS.Noun.Feeling", "PTB.Verb", "Anto.Fair", "Con.Noun.Pos")
TABLE_2 = {
    "love": (1, 1, 1, 1, 0, 1),
    "hate": (0, 0, 1, 1, 0, 0),
    "ugly": (0, 0, 0, 0, 1, 0),
    "beauty": (1, 1, 0, 0, 0, 1),
    "refundable": (0, 0, 0, 0, 0, 1),
}

TABLE_3 = {
    SKIPGRAM: (65.6, 72.8, 43.6, 81.5, 80.1),
    GLOVE: (60.5, 76.6, 36.9, 77.7, 77.9),
    LSA: (67.3, 77.0, 49.6, 81.1, 79.7),
    SPARSE: (44.6, 77.8, 56.6, 79.4, 83.3),
    DENSE: (45.4, 67.0, 57.8, 75.4, 76.2),
    JOINED: (67.1, 80.5, 55.5, 82.4, 82.8),
}
TABLE_3[RESCALED] = TABLE_3[JOINED]
