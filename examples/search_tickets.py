"""Route support tickets and find similar ones, typos included. The table has the columns `text` and `label`.

python examples/search_tickets.py tickets.csv "wher is my refnud"
"""

import sys

import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

import wordlore
from wordlore.integrations import TextVectorizer

table, query = sys.argv[1:]

tickets = pl.read_csv(table, infer_schema=False).drop_nulls(["text", "label"])
train_tickets, test_tickets = train_test_split(tickets, test_size=0.2, random_state=0)
vectorizer = TextVectorizer(wordlore.train(train_tickets, field="text", dim=100), weighting="idf", post_normalize=True)

# TF-IDF is the baseline. It ignores out-of-vocabulary words, whose vectors wordlore infers from their spelling.
for name, features in {"TF-IDF": TfidfVectorizer(), "Word vectors": vectorizer}.items():
    model = make_pipeline(features, LogisticRegression(alpha=0.03, max_iter=1000))
    model.fit(train_tickets["text"], train_tickets["label"])
    accuracy = model.score(test_tickets["text"], test_tickets["label"])
    print(f"{name}: {accuracy:.1%} of {len(test_tickets):,} held-out tickets; the query is {model.predict([query])[0]}")

cosines = vectorizer.transform(train_tickets["text"]) @ vectorizer.transform([query])[0]
for row in (-cosines).argsort()[:5].tolist():
    if cosines[row] > 0:
        print(f"{cosines[row]:.2f}  {train_tickets['text'][row]}")
