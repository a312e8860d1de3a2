"""Train on a directory of books, list the neighbors of some words, draw them, and write a page to explore.

    python examples/explore_books.py books/ whale captain sea

Hard-wrapped lines are joined into paragraphs automatically. Writes books.lore, books.html, map.png and
loss.png.
"""

import sys

import wordlore
from wordlore import plot

directory, *words = sys.argv[1:]

vectors = wordlore.train(directory, dim=100, output="books.lore")
print(f"{len(vectors):,} words; windows stopped at each {vectors.record['options']['boundary']}")
for word in words:
    print(f"{word}:", ", ".join(neighbor for neighbor, _ in vectors.most_similar(word, topn=5)))

wordlore.explore(vectors, corpus=directory, output="books.html")
plot.save(plot.word_map(vectors, words), "map.png")
plot.save(plot.loss_curve(vectors), "loss.png")
