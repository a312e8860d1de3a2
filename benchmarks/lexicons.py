"""Measure the lexicon recipes and their fusion. Run `times` first, which builds the vectors in DIRECTORY.

    python benchmarks/lexicons.py times DIRECTORY CORPUS_VECTORS
    python benchmarks/lexicons.py scores DIRECTORY CORPUS_VECTORS [--extra-vectors VECTORS]
    python benchmarks/lexicons.py releases DIRECTORY CORPUS_VECTORS --baseline OLD/src [--only en fuse fr ...]

For the published figures, CORPUS_VECTORS were the Google News skip-gram vectors, and the extra vectors were trained by
wordlore on 50M tokens of Wikipedia. `releases` runs `lexicon` (by language code) and `fuse` alternately in this release
and the baseline, and compares their outputs. The peers are NLTK and scikit-learn. Peak memory requires Linux.
"""

import random
import statistics
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from measuring import (
    WORDLORE,
    add_baseline_argument,
    create_directory,
    create_parser,
    make_environment,
    run_process,
    time_call,
)

import wordlore
from wordlore import resources
from wordlore._runtime.progress import ignore_progress
from wordlore.evaluation.catalog import load_task
from wordlore.lexicon.sources import wordnet
from wordlore.vectors.svd import truncated_svd

PAIR_TASKS = ["ws353", "rg65", "simlex", "simverb", "men"]


def time_command(output, *arguments):
    process = run_process(*WORDLORE, *arguments, "-o", output)
    print(f"{output.stem:15} {process}, file {output.stat().st_size / 1e6:.0f} MB")


def time_queries(path):
    vectors = wordlore.load(path)
    words = ["dog", *random.Random(0).sample(vectors.index_to_key[:20_000], 100)]
    first_ms, *later_ms = (1000 * time_call(vectors.most_similar, word)[0] for word in words)
    median_ms = statistics.median(later_ms)
    print(f"top 10 in {path.stem}: median {median_ms:.1f} ms, max {max(later_ms):.1f}, first {first_ms:.0f}")


def extract_features_with_nltk(directory):
    """Return the features that wordlore extracts from the WordNet in `directory`, by word."""
    import nltk

    nltk.data.path.append(str(directory))
    # wordlore doesn't map synsets to other WordNet versions, so that step is not timed.
    nltk.corpus.reader.WordNetCorpusReader.map_wn = lambda *_: None
    features = {}
    for synset in nltk.corpus.reader.WordNetCorpusReader(str(directory / "wordnet"), None).all_synsets():
        holonyms = synset.member_holonyms() + synset.part_holonyms() + synset.substance_holonyms()
        related = [synset, *synset.hypernyms(), *synset.hyponyms(), *holonyms]
        related += [target for lemma in synset.lemmas() for target in lemma.antonyms() + lemma.pertainyms()]
        for word in synset.lemma_names():
            features.setdefault(word.lower(), set()).update(target.name() for target in related)
    return features


def compare_with_nltk():
    with (
        tempfile.TemporaryDirectory() as directory,
        zipfile.ZipFile(resources.locate("wordnet", "wordnet.zip")) as archive,
    ):
        archive.extractall(directory)
        seconds, word_count = time_call(lambda: len(wordnet.extract_features(wordnet.read_wordnet(directory))))
        nltk_seconds, nltk_word_count = time_call(lambda: len(extract_features_with_nltk(Path(directory))))
    print(f"WordNet features: {seconds:.1f} s for {word_count} words; NLTK {nltk_seconds:.1f} s for {nltk_word_count}")


def compare_with_sklearn(directory):
    """Time the SVD of paper.lore in both libraries, and save the left singular vectors as paper-dense.lore."""
    from sklearn.utils.extmath import randomized_svd

    paper = wordlore.load(directory / "paper.lore")
    matrix = paper.vectors
    seconds, (left_vectors, singular_values) = time_call(truncated_svd, [matrix], 300)
    sklearn_seconds, (_, sklearn_values, _) = time_call(randomized_svd, matrix, 300, random_state=0)
    # The matrix is binary, so its squared norm is its number of nonzero entries.
    energy, sklearn_energy = ((values**2).sum() / matrix.nnz for values in (singular_values, sklearn_values))
    print(
        f"SVD of paper: {seconds:.1f} s, retaining {energy:.2%}; "
        f"scikit-learn {sklearn_seconds:.1f} s, retaining {sklearn_energy:.2%}"
    )
    wordlore.Vectors(paper, left_vectors).save(directory / "paper-dense.lore")


def time_builds(directory, corpus_path):
    time_command(directory / "enriched.lore", "lexicon")
    time_command(directory / "paper.lore", "lexicon", "--recipe", "paper")
    time_command(directory / "enriched-dense.lore", "lexicon", "--dense", 300)
    time_command(directory / "fused.lore", "fuse", directory / "enriched.lore", corpus_path)
    for name in ("enriched", "paper", "fused"):
        time_queries(directory / f"{name}.lore")
    compare_with_nltk()
    compare_with_sklearn(directory)


def compare_releases(directory, corpus_path, baseline, jobs, repeats):
    """Print the median time and peak memory of `jobs` in both releases, and then how their outputs differ."""
    environments = {"baseline": make_environment(baseline), "current": None}
    for job in jobs:
        command = (
            ["fuse", directory / "en-baseline.lore", corpus_path] if job == "fuse" else ["lexicon", "--language", job]
        )
        runs = {release: [] for release in environments}
        for _ in range(repeats):
            for release, environment in environments.items():
                output = directory / f"{job}-{release}.lore"
                runs[release].append(run_process(*WORDLORE, *command, "-o", output, env=environment))
        seconds = {release: statistics.median(result.seconds for result in runs[release]) for release in runs}
        for release, results in runs.items():
            print(f"{job}, {release}: {seconds[release]:.2f} s, {max(result.peak_gb for result in results):.2f} GB")
        print(f"{job}: {seconds['baseline'] / seconds['current']:.2f} times as fast", flush=True)
    for job in jobs:
        old, new = (wordlore.load(directory / f"{job}-{release}.lore") for release in environments)
        assert (old.index_to_key, old.aliases) == (new.index_to_key, new.aliases)
        # Which words have a column in `unknown` depends on rounding.
        parts = [name for name in old.parts if name != "unknown"]
        difference = max(abs(old.parts[name].matrix - new.parts[name].matrix).max() for name in parts)
        print(f"{job}: values differ by at most {difference:.1e}")
        if job == "fuse":
            print_task_scores("baseline", old)
            print_task_scores("current", new)


def print_task_scores(title, vectors, tasks=PAIR_TASKS):
    results = wordlore.evaluate(vectors, tasks, resamples=0)
    columns = (f"{result.task} {result.score:.1f} ({result.covered}/{result.total})" for result in results)
    print(f"{title:15}", "  ".join(columns), flush=True)


def print_sst_coverage(enriched):
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    with zipfile.ZipFile(resources.locate("sst", "trainDevTestTrees_PTB.zip")) as archive:
        trees = " ".join(archive.read(f"trees/{split}.txt").decode() for split in ("train", "dev", "test"))
    tokens = [leaf.rstrip(")").lower() for leaf in trees.split() if leaf.endswith(")")]
    tokens = [token for token in tokens if token.isalpha() and token not in ENGLISH_STOP_WORDS]
    print(f"enriched covers {np.mean([token in enriched for token in tokens]):.1%} of {len(tokens):,} tokens of SST")


def score_lexicons(directory, corpus_path, extra_path):
    corpus, enriched, fused = map(wordlore.load, (corpus_path, directory / "enriched.lore", directory / "fused.lore"))
    for name in ("paper", "paper-dense", "enriched", "enriched-dense", "fused"):
        tasks = PAIR_TASKS if name.endswith("dense") else [*PAIR_TASKS, "sst", "np"]
        print_task_scores(name, directory / f"{name}.lore", tasks)
    print_task_scores("corpus", corpus)
    rated_words = {word for task in PAIR_TASKS for pair in load_task(task, ignore_progress).pairs for word in pair[:2]}
    common_words = [word for word in sorted(rated_words) if None not in (enriched.find(word), corpus.find(word))]
    print_task_scores("fused, both", fused.take(np.unique([fused.find(word) for word in common_words])))
    print_task_scores("paper + plain", wordlore.fuse(directory / "paper.lore", corpus, method="plain"))
    print_task_scores("fused-dense", wordlore.fuse(enriched, corpus, dense=300))
    if extra_path:
        print_task_scores("three inputs", wordlore.fuse(enriched, corpus, extra_path))
    print_sst_coverage(enriched)


def main():
    parser = create_parser(__doc__)
    parser.add_argument("job", choices=["times", "scores", "releases"])
    parser.add_argument("directory", type=create_directory)
    parser.add_argument("corpus_vectors", type=Path)
    parser.add_argument("--extra-vectors", type=Path, help="a third input to fuse")
    add_baseline_argument(parser)
    parser.add_argument("--only", nargs="+", default=["en", "fuse"], help="`fuse` reads the output of `en`")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    directory, corpus_path = arguments.directory, arguments.corpus_vectors
    if arguments.job == "times":
        time_builds(directory, corpus_path)
    elif arguments.job == "scores":
        score_lexicons(directory, corpus_path, arguments.extra_vectors)
    elif arguments.baseline is None:
        parser.error("releases requires --baseline")
    else:
        compare_releases(directory, corpus_path, arguments.baseline, arguments.only, arguments.repeats)


if __name__ == "__main__":
    main()
