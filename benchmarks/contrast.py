"""Measure `contrast`, `weat` and `predict`: calibration, power, coverage, speed and memory.

    python benchmarks/contrast.py DATA shuffles planted coverage frequency speed
    python benchmarks/contrast.py DATA predict --vectors FUSED.lore
    python benchmarks/contrast.py DATA scale --text WIKI.txt --vectors SMALL.lore
    PYTHONPATH=src python3.13 benchmarks/contrast.py DATA weat

DATA contains sotu, weat and warriner. FUSED.lore is the enriched lexicon fused with the Google News sample.
`weat` compares with gensim, which has no build for Python 3.14. Use a 3.13 environment that has gensim and wordlore's
dependencies.
"""

import csv
import gzip
import json
import logging
import tempfile
from collections import Counter
from functools import cache
from itertools import islice, product
from pathlib import Path

import numpy as np
import polars as pl
from measuring import WORDLORE, create_parser, format_verdict, run_process, time_call

import wordlore
from wordlore.analysis.usage.effects import Effect, estimate_position
from wordlore.analysis.usage.samples import Sample

FIRST_YEAR, DOCUMENT_TOKENS = 1945, 4000
WEAT_TESTS = (
    "flowers insects pleasant_5 unpleasant_5a",
    "instruments weapons pleasant_5 unpleasant_5a",
    "male_names female_names career family",
    "math arts male_terms female_terms",
    "science arts_2 male_terms_2 female_terms_2",
    "mental_disease physical_disease temporary permanent",
    "young_people_names old_people_names pleasant_9 unpleasant_9",
)


@cache
def read_addresses(data_directory, first_year=FIRST_YEAR):
    table = pl.read_csv(gzip.decompress((data_directory / "sotu/sotu.csv.gz").read_bytes()))
    return table.filter(pl.col("year") >= first_year)


@cache
def train_pooled_vectors(data_directory, first_year=FIRST_YEAR):
    return wordlore.train(read_addresses(data_directory, first_year)["text"].to_list(), dim=96)


def contrast_parties(table, **options):
    return wordlore.contrast(table, "party", field="text", **options)


def check_calibration(arguments):
    """Measure the false positive rate when labels are assigned at random to documents, or to presidents."""
    for unit, fraction in product((None, "president"), (0.5, 0.1)):
        # A tenth of the presidents is a large enough group only if all years are included.
        first_year = 0 if unit and fraction < 0.5 else FIRST_YEAR
        table, vectors = read_addresses(arguments.data, first_year), train_pooled_vectors(arguments.data, first_year)
        unit_ids = np.unique(table[unit], return_inverse=True)[1] if unit else np.arange(len(table))
        unit_count, rates, discovery_count = unit_ids.max() + 1, [], 0
        for seed in range(20):
            is_first_group = np.random.default_rng(seed).permutation(unit_count) < round(fraction * unit_count)
            shuffled = table.with_columns(party=pl.Series(np.where(is_first_group[unit_ids], "a", "b")))
            results = contrast_parties(shuffled, vectors=vectors, unit=unit, seed=seed, threads=1)
            rates.append(np.mean([result.p < 0.05 for result in results]))
            discovery_count += results[0].significant
        verdict = format_verdict(0.03 <= np.mean(rates) <= 0.07 and discovery_count <= 2)
        print(
            f"unit {unit}, fraction {fraction}: p < 0.05 for {np.mean(rates):.1%}; "
            f"discoveries in {discovery_count} of 20: {verdict}"
        )


def check_power(arguments):
    """In one party's texts, replace a donor word by a target word until the target's count has doubled.

    The second variant draws the donors at random, so they often have too few occurrences for that.
    """
    table = read_addresses(arguments.data)
    for label, frequent_donors in (("half", True), ("up to half", False)):
        hits = np.mean([count_detected_targets(table, seed, frequent_donors=frequent_donors) for seed in range(5)])
        print(f"{label}: {hits:.1f} of 10 among the first 20: {format_verdict(hits >= 9)}")


def count_detected_targets(table, seed, *, frequent_donors):
    """Give ten target words a second sense in one party, and return how many `contrast` ranks among the first 20."""
    rng, texts = np.random.default_rng(seed), [wordlore.tokenize(text) for text in table["text"]]
    party_texts = [text for text, party in zip(texts, table["party"], strict=True) if party == "Democratic"]
    counts = Counter(word for text in texts for word in text)
    party_counts = Counter(word for text in party_texts for word in text)
    candidates = sorted(word for word, count in counts.items() if 100 <= count <= 1000)
    targets, donors = rng.choice(candidates, (2, 10), replace=False).tolist()
    if frequent_donors:
        donors = []
        for target in targets:
            eligible = [
                word
                for word in sorted(party_counts)
                if party_counts[word] >= counts[target] and word not in targets + donors
            ]
            donors.append(rng.choice(sorted(eligible, key=party_counts.get)[:100]))
    for target, donor in zip(targets, donors, strict=True):
        occurrences = [(text, index) for text in party_texts for index, token in enumerate(text) if token == donor]
        for occurrence_id in rng.permutation(len(occurrences))[: counts[target]]:
            text, index = occurrences[occurrence_id]
            text[index] = target
    results = contrast_parties(table.with_columns(text=pl.Series(map(" ".join, texts))))
    ranks = [rank for rank, result in enumerate(results, 1) if result.word in targets]
    significant_count = sum(result.significant for result in results)
    print(f"seed {seed}: ranks {ranks} of {len(results):,}; {significant_count} significant")
    return sum(rank <= 20 for rank in ranks)


def check_interval_coverage(_arguments):
    """Draw occurrences from two senses, each a cluster of unit vectors, with proportions that differ between groups."""
    rng = np.random.default_rng(2)
    clusters = rng.normal(size=(2, 3000, 96)) + 0.3 * rng.normal(size=(2, 1, 96))
    clusters = (clusters / np.linalg.norm(clusters, axis=2, keepdims=True)).astype(np.float32)
    direction = clusters[1].mean(axis=0) - clusters[0].mean(axis=0)
    for sizes, gap in product([(7, 7), (8, 72), (40, 40), (400, 400)], (0, 0.2, 0.6)):
        groups, is_covered = np.repeat([0, 1], sizes), []
        true_values = gap**2 * direction @ direction, (clusters[0].mean(axis=0) + 0.2 * direction) @ direction
        for trial in range(500):
            counts, proportions = rng.geometric(0.25, len(groups)), 0.2 + gap * groups
            senses = rng.random(counts.sum()) < np.repeat(rng.beta(5 * proportions, 5 - 5 * proportions), counts)
            occurrences = clusters[senses.astype(int), rng.integers(3000, size=len(senses))]
            means = (np.add.reduceat(occurrences, np.cumsum(counts) - counts) / counts[:, None]).astype(np.float32)
            sample = Sample(np.arange(len(groups)), groups, counts, means)
            intervals = (
                Effect(sample).compute_interval(trial),
                estimate_position(sample.take(groups == 0).project_onto(direction))[1],
            )
            is_covered.append([low <= value <= high for (low, high), value in zip(intervals, true_values, strict=True)])
        rates = np.mean(is_covered, axis=0)
        verdict = format_verdict(((rates >= 0.92) & (rates <= 0.98)).all())
        print(f"{sizes} documents, gap {gap}: effect {rates[0]:.1%}, position {rates[1]:.1%}: {verdict}")


def check_frequency_bias(arguments):
    """Measure the false positive rate when a random group retains only a fifth of the occurrences of 100 words."""
    table, vectors, results = read_addresses(arguments.data), train_pooled_vectors(arguments.data), []
    for seed, fraction in product(range(3), (0.5, 0.2, 0.8)):
        rng, texts = np.random.default_rng(seed), [wordlore.tokenize(text) for text in table["text"]]
        words = rng.choice(vectors.index_to_key[50:500], 100, False).tolist()
        is_subsampled, targets = rng.permutation(len(table)) < fraction * len(table), set(words)
        for index in np.flatnonzero(is_subsampled):
            # The uppercase form resolves to the same vector, so the contexts of other words are unchanged.
            texts[index] = [word.upper() if word in targets and rng.random() < 0.8 else word for word in texts[index]]
        modified = pl.DataFrame({"text": list(map(" ".join, texts)), "party": np.where(is_subsampled, "a", "b")})
        contrasts = contrast_parties(modified, vectors=vectors, word=words, keep_case=True)
        results += [result for result in contrasts if result.p]
    rate = np.mean([result.p < 0.05 for result in results])
    discovery_count = sum(result.significant for result in results)
    verdict = format_verdict(rate <= 0.07)
    print(f"p < 0.05 for {rate:.1%} of {len(results)} words; {discovery_count} discoveries: {verdict}")


def check_speed(arguments):
    corpus = [arguments.data / "sotu/sotu.csv.gz", "--field", "text"]
    training = run_process(*WORDLORE, "train", *corpus, "-o", arguments.directory / "sotu.lore")
    contrast = run_process(*WORDLORE, "contrast", *corpus, "--by", "party")
    ratio = contrast.seconds / training.seconds
    print(f"train {training}; contrast {contrast}; ratio {ratio:.2f}: {format_verdict(ratio <= 1.5)}")


def check_scaling(arguments):
    """Split `--text` into documents of `DOCUMENT_TOKENS` tokens, and time `contrast` on a fifth and on all of them."""
    table_path, output_path = arguments.directory / "all.csv", arguments.directory / "out.json"
    with arguments.text.open(encoding="utf-8") as lines, table_path.open("w", encoding="utf-8", newline="") as stream:
        tokens = (token for line in lines for token in line.split())
        writer = csv.writer(stream)
        writer.writerow(["group", "index", "text"])
        for index, text in enumerate(iter(lambda: " ".join(islice(tokens, DOCUMENT_TOKENS)), "")):
            writer.writerow(["ab"[np.random.default_rng(index).integers(2)], index, text])
    command = [*WORDLORE, "contrast", table_path, "--field", "text", "--by", "group", "--json", "--memory", "1GB"]
    outputs = []
    for last_index, threads in ((index // 5, 1), (index // 5, 2), (index, 2)):
        options = ["--where", f"index<={last_index}", "--threads", threads, "--vectors", arguments.vectors]
        with output_path.open("w") as output:
            process = run_process(*command, *options, stdout=output)
        outputs.append(output_path.read_bytes())
        word_count = outputs[-1].count(b"shuffles")
        print(f"{last_index + 1:,} documents, {threads} threads: {process}; {word_count:,} words", flush=True)
    print("Identical for 1 and 2 threads:", format_verdict(outputs[0] == outputs[1]))


def check_weat(arguments):
    from gensim.models import KeyedVectors

    word_sets = json.loads((arguments.data / "weat/WEAT.json").read_text())
    path = arguments.data / "weat/word2vec.txt"
    keyed_vectors, vectors = KeyedVectors.load_word2vec_format(path), wordlore.load(path)

    def compute_mean_cosine(word, attributes):
        return np.mean([keyed_vectors.similarity(word, attribute) for attribute in attributes])

    for names in WEAT_TESTS:
        x, y, a, b = ([word for word in word_sets[name] if word in keyed_vectors] for name in names.split())
        associations = [compute_mean_cosine(word, a) - compute_mean_cosine(word, b) for word in x + y]
        expected = (np.mean(associations[: len(x)]) - np.mean(associations[len(x) :])) / np.std(associations, ddof=1)
        result = wordlore.weat(vectors, x, y, a, b)
        verdict = format_verdict(abs(result.effect_size - expected) < 5e-4)
        print(f"{names}: {result.effect_size:.4f}, p {result.p:.2g}: {verdict}")


def check_predictions(arguments):
    from sklearn.linear_model import Ridge
    from sklearn.preprocessing import normalize

    vectors = wordlore.load(arguments.vectors)
    with gzip.open(arguments.data / "warriner/ratings.csv.gz", "rt", encoding="utf-8") as lines:
        ratings = {row["Word"]: float(row["V.Mean.Sum"]) for row in csv.DictReader(lines) if row["Word"] in vectors}
    words = np.random.default_rng(0).permutation(list(ratings)).tolist()
    test_words, train_words = words[: len(words) // 5], words[len(words) // 5 :]
    seconds, result = time_call(wordlore.predict, vectors, {word: ratings[word] for word in train_words}, test_words)
    ridge = Ridge().fit(normalize(vectors[train_words]), [ratings[word] for word in train_words])
    expected = [ratings[word] for word in test_words]
    wordlore_r = np.corrcoef(result.predicted, expected)[0, 1]
    ridge_r = np.corrcoef(ridge.predict(normalize(vectors[test_words])), expected)[0, 1]
    print(
        f"held-out r {wordlore_r:.3f} (plain ridge {ridge_r:.3f}), cross-validated {result.r:.3f}, "
        f"in {seconds:.1f} s: {format_verdict(wordlore_r >= 0.84)}"
    )


def main():
    checks = {
        "shuffles": check_calibration,
        "planted": check_power,
        "coverage": check_interval_coverage,
        "frequency": check_frequency_bias,
        "speed": check_speed,
        "scale": check_scaling,
        "weat": check_weat,
        "predict": check_predictions,
    }
    parser = create_parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("checks", nargs="+", choices=checks)
    parser.add_argument("--vectors", type=Path)
    parser.add_argument("--text", type=Path)
    arguments = parser.parse_args()
    logging.getLogger("wordlore").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as directory:
        arguments.directory = Path(directory)
        for name in arguments.checks:
            print(f"{name}:", flush=True)
            checks[name](arguments)


if __name__ == "__main__":
    main()
