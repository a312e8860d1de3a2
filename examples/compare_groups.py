"""Compare how two parties use a word or phrase in a table of speeches, and save a table and a figure.

The table has the columns text, party, president and year. For the State of the Union addresses:

    python examples/compare_groups.py sotu.csv.gz Democratic Republican "united states"
"""

import sys

import wordlore
from wordlore import plot

table, first_party, second_party, phrase = sys.argv[1:]
corpus_options = {"field": "text", "where": [f"party={first_party}", f"party={second_party}", "year>=1900"]}

# Train once on both parties, and reuse the vectors for all three analyses.
vectors = wordlore.train(table, dim=100, **corpus_options)

# Find the words that the parties use differently. One president's speeches are correlated, so presidents are the
# sampling unit.
results = wordlore.contrast(table, "party", unit="president", vectors=vectors, **corpus_options)
print(results.verdict)
print("Strongest evidence:", ", ".join(result.word for result in results[:5]))
results.save("words.csv")

# Test the phrase.
[phrase_result] = wordlore.contrast(table, "party", word=phrase, unit="president", vectors=vectors, **corpus_options)
if phrase_result.p is None:
    print(phrase_result.note)
else:
    print(f"{phrase}: effect {phrase_result.effect:.3f}, p {phrase_result.p:.3f}")
for group in phrase_result.groups:
    print(f"{group.group}, {group.uses:,} uses:", ", ".join(group.neighbours[:5]))
    print("   ", group.passages[0].text)

# A 20-year bin has too few presidents for a test. Speeches are the unit here, so a difference may be due to one
# president.
periods = wordlore.contrast(table, "party", word=phrase, over="year", bin=20, vectors=vectors, **corpus_options)
periods.save("periods.csv")
plot.save(plot.contrast_chart(periods), "periods.png")
