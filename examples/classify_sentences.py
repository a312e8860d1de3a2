"""Classify sentences by their words' lexicon features, and explain a prediction.

The table has the columns `text` and `label`.

wordlore lexicon -o lexicon.lore
python examples/classify_sentences.py lexicon.lore reviews.csv "A dreary, clumsy film."
"""

import sys

import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from wordlore.integrations import TextVectorizer

lexicon, table, sentence = sys.argv[1:]

train, test = train_test_split(pl.read_csv(table), test_size=0.2, random_state=0)
vectorizer, classifier = TextVectorizer(lexicon, post_normalize=True), LogisticRegression(alpha=0.1, max_iter=1000)
model = make_pipeline(vectorizer, classifier).fit(train["text"], train["label"])
print(f"Accuracy on {len(test):,} held-out sentences: {model.score(test['text'], test['label']):.1%}")

# With two labels there is one weight for each feature: negative for the first label, and positive for the second.
names, (weights,) = vectorizer.get_feature_names_out(), classifier.coef_
for label, sign in zip(classifier.classes_, (-1, 1), strict=True):
    print(f"For {label}:", ", ".join(names[(-sign * weights).argsort()[:5]]))

(label,) = model.predict([sentence])
(values,) = vectorizer.transform([sentence]).toarray()
contributions = values * weights * (1 if label == classifier.classes_[1] else -1)
print(f"{sentence!r} is {label}, because of:")
for column in (-contributions).argsort()[:5]:
    if contributions[column] > 0:
        # Antonyms give negative values: `dreary` has the opposite of `lively`.
        print(f"  {'the opposite of ' if values[column] < 0 else ''}{names[column]} {contributions[column]:+.2f}")
