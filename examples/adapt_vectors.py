"""Adapt downloaded vectors to a small corpus, test whether that helped, and pass the result to PyTorch.

    python examples/adapt_vectors.py glove.6B.zip/glove.6B.50d.txt notes.txt ratings.csv

Each row of the ratings holds two words and their similarity in your domain. Writes adapted.lore.
"""

import sys
from pathlib import Path

import torch

import wordlore
from wordlore.evaluation import to_markdown
from wordlore.integrations import to_torch

pretrained_path, corpus, ratings = sys.argv[1:]

before = wordlore.load(pretrained_path)
after = wordlore.train(corpus, init=before, output="adapted.lore")
print(f"{len(after) - len(before):,} new words")
print("Moved most:", ", ".join(shift.word for shift in wordlore.compare(before, after, top=10)), end="\n\n")
print(to_markdown(wordlore.evaluate({"before": before, "after": after}, pairs=ratings)))

embedding, ids, _ = to_torch(after, freeze=False)
with Path(corpus).open(encoding="utf-8") as lines:
    tokens = wordlore.tokenize(next(lines))
rows = embedding(torch.tensor([ids.get(token, ids["<unk>"]) for token in tokens]))
print(f"{embedding} turns the first line into a tensor of shape {tuple(rows.shape)}")
