"""Measure lexicon vectors in other languages: the cost of building them, their scores, and those of their fusion.

    python benchmarks/languages.py times DIRECTORY
    python benchmarks/languages.py scores DIRECTORY RUSSIAN_VECTORS FRENCH_VECTORS

`times` builds the vectors in DIRECTORY. The corpus vectors were trained on ruslit and eltec-fra with `--language`.
WORDLORE_DATA must contain multisimlex, wordsim-de-ru and eltec-fra. German is the development language.
"""

import os
from collections import Counter
from pathlib import Path

from measuring import WORDLORE, create_directory, create_parser, run_process

import wordlore
from wordlore.corpus.documents import iter_documents

DATA_DIRECTORY = Path(os.environ.get("WORDLORE_DATA", "."))
PAIR_FILES = {
    "fr": "multisimlex/french.tsv",
    "ru": "multisimlex/russian.tsv",
    "es": "multisimlex/spanish.tsv",
    "zh": "multisimlex/chinese.tsv",
    "de": "wordsim-de-ru/simlex-german.txt",
}
STOP_WORD_COUNT = 100


def time_builds(directory):
    for codes in ["en", *PAIR_FILES, "en,de"]:
        process = run_process(*WORDLORE, "lexicon", "--language", codes, "-o", directory / f"{codes}.lore")
        print(f"{codes:6}", process, flush=True)


def print_pair_score(title, vectors, pair_file, **options):
    (result,) = wordlore.evaluate(vectors, pairs=DATA_DIRECTORY / pair_file, resamples=0, **options)
    print(f"{title:10} {result.score:.1f} ({result.covered}/{result.total})", flush=True)


def print_french_coverage(vectors):
    """Print the token coverage of eltec-fra, without stop words and names, which are capitalized over 90% of times."""
    tokenizer = wordlore.Tokenizer(keep_case=True, language="fr")
    documents = iter_documents(DATA_DIRECTORY / "eltec-fra")
    cased_counts = Counter(token for document in documents for token in tokenizer(document.text) if token.isalpha())
    lowercase_counts = Counter()
    for token, count in cased_counts.items():
        lowercase_counts[token.lower()] += count
    content_counts = Counter(
        {
            word: count
            for word, count in lowercase_counts.most_common()[STOP_WORD_COUNT:]
            if cased_counts[word] >= count / 10
        }
    )
    covered_count = sum(count for word, count in content_counts.items() if word in vectors)
    print(f"French covers {covered_count / content_counts.total():.1%} of {content_counts.total():,} tokens")


def score_lexicons(directory, russian_vectors, french_vectors):
    for code, pair_file in PAIR_FILES.items():
        print_pair_score(code, directory / f"{code}.lore", pair_file)
    print_pair_score("en to de", directory / "en,de.lore", "wordsim-de-ru/semeval17-en-de.txt", language="en,de")
    for code, corpus_vectors in {"ru": russian_vectors, "fr": french_vectors}.items():
        print_pair_score(f"{code} corpus", corpus_vectors, PAIR_FILES[code], unknown="guess")
        fused = wordlore.fuse(directory / f"{code}.lore", corpus_vectors)
        print_pair_score(f"{code} fused", fused, PAIR_FILES[code], unknown="guess")
    print_french_coverage(wordlore.load(directory / "fr.lore"))


def main():
    jobs = {"times": time_builds, "scores": score_lexicons}
    parser = create_parser(__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("directory", type=create_directory)
    parser.add_argument("corpus_vectors", type=Path, nargs="*")
    arguments = parser.parse_args()
    jobs[arguments.job](arguments.directory, *arguments.corpus_vectors)


if __name__ == "__main__":
    main()
