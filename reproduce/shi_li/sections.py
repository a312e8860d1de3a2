"""The sections of the report. Each function returns a section's text and the claims that it decides."""

import statistics

from scipy import stats

import wordlore
from reproduce.report import format_score, format_table
from reproduce.shi_li.experiments import MODELS
from reproduce.shi_li.neighbors import WORDS
from reproduce.verdicts import (
    FAILS,
    HOLDS,
    NOISE,
    NOT_RUN,
    ScoreDifference,
    build_claim_row,
    build_summary_row,
    find_difference,
)

SYMMETRIC, ASYMMETRIC, CONCATENATED, _ = MODELS
BASELINES = (SYMMETRIC, ASYMMETRIC)
# The paper's ranking, as (better, worse) pairs.
RANKED_PAIRS = ((CONCATENATED, ASYMMETRIC), (ASYMMETRIC, SYMMETRIC))
# The maximum time ratio that counts as "half".
MAX_HALF_RATIO = 0.6


def _find_syntactic_differences(results):
    return {f"over {baseline}": find_difference(results, "syntactic", CONCATENATED, baseline) for baseline in BASELINES}


def report_sizes(paths_by_corpus):
    loaded = {name: wordlore.load(next(iter(paths.values()))) for name, paths in paths_by_corpus.items() if paths}
    rows = [[name, f"{vectors.record['tokens']:,}", f"{len(vectors):,}"] for name, vectors in loaded.items()]
    return format_table(["Corpus", "Tokens", "Words"], rows), []


def report_analogies(results_by_corpus):
    rows = []
    for corpus, results in results_by_corpus.items():
        for task in ("syntactic", "semantic"):
            model_results = [results.get((model, task)) for model in MODELS]
            covered = next((f"{result['covered']:,} of {result['total']:,}" for result in model_results if result), "")
            rows.append([corpus, task, covered, *map(format_score, model_results)])
    claims = [
        build_claim_row(
            f"`concatenated` is best on syntactic analogies: {corpus}", _find_syntactic_differences(results)
        )
        for corpus, results in results_by_corpus.items()
    ]
    return format_table(["Corpus", "Analogies", "Covered", *MODELS], rows), claims


def report_sweep(option_name, results_by_value):
    rows = [
        [value, *(format_score(results.get((model, "syntactic"))) for model in MODELS)]
        for value, results in results_by_value.items()
    ]
    differences = {
        value: list(_find_syntactic_differences(results).values()) for value, results in results_by_value.items()
    }
    claims = [
        build_summary_row(
            f"`concatenated` is best at every {option_name}",
            [difference for pair in differences.values() for difference in pair],
        )
    ]
    return format_table([option_name.capitalize(), *MODELS], rows), claims


def build_growth_claim(results_by_dim):
    """Return the claim that the margin grows with the dimension. With no test for that, it must rise at every step."""
    differences = {
        dim: list(_find_syntactic_differences(results).values()) for dim, results in sorted(results_by_dim.items())
    }
    text = "Its lead grows with the width"
    if len(differences) < 2 or any(None in pair for pair in differences.values()):
        return [text, NOT_RUN, ""]
    margins = [min(difference.value for difference in pair) for pair in differences.values()]
    evidence = ", ".join(f"{margin:+.1f} at {dim}" for dim, margin in zip(differences, margins, strict=True))
    return [text, HOLDS if margins == sorted(set(margins)) else FAILS, f"over the better rival: {evidence}"]


def _run_welch_test(first, second):
    if not first or not second or not first["runs"] or not second["runs"]:
        return None
    is_testable = min(len(first["runs"]), len(second["runs"])) > 1 and (first["spread"] or second["spread"])
    p = stats.ttest_ind(first["runs"], second["runs"], equal_var=False).pvalue if is_testable else None
    return ScoreDifference(first["score"] - second["score"], p)


def report_tagging(results_by_task):
    def format_cell(result):
        return format_score(result) + (f" ± {result['spread']:.2f}" if result and result["spread"] is not None else "")

    rows, claims = [], []
    for task, results in results_by_task.items():
        rows.append([task, *(format_cell(results.get((model, task))) for model in MODELS)])
        model_results = {model: results.get((model, task)) for model in MODELS}
        first_rank_differences = {
            f"over {baseline}": _run_welch_test(model_results[CONCATENATED], model_results[baseline])
            for baseline in BASELINES
        }
        second_rank_differences = {
            f"over {SYMMETRIC}": _run_welch_test(model_results[ASYMMETRIC], model_results[SYMMETRIC])
        }
        claims += [
            build_claim_row(f"`concatenated` is best on `{task}`", first_rank_differences),
            build_claim_row(f"`asymmetric` is second on `{task}`", second_rank_differences),
        ]
    return format_table(["Task", *MODELS], rows), claims


def report_neighbors(corpus, neighbors_by_model):
    same_form_counts = {
        model: [sum(same for _, same in neighbors) for neighbors in words.values()]
        for model, words in neighbors_by_model.items()
    }

    def compare_models(first, second):
        if not same_form_counts.get(first) or not same_form_counts.get(second):
            return None
        count_differences = [a - b for a, b in zip(same_form_counts[first], same_form_counts[second], strict=True)]
        return ScoreDifference(
            statistics.mean(count_differences),
            stats.wilcoxon(count_differences).pvalue if any(count_differences) else 1,
        )

    def format_neighbors(model, word):
        if word not in neighbors_by_model.get(model, ()):
            return ["", "not in the vocabulary" if model in neighbors_by_model else NOT_RUN]
        neighbors = neighbors_by_model[model][word]
        return [
            sum(same for _, same in neighbors),
            ", ".join(f"**{neighbor}**" if same else neighbor for neighbor, same in neighbors),
        ]

    rows = [[word, model, *format_neighbors(model, word)] for word in WORDS for model in MODELS]
    means = [
        f"{statistics.mean(same_form_counts[model]):.1f}" if same_form_counts.get(model) else NOT_RUN
        for model in MODELS
    ]
    word_count = max(map(len, same_form_counts.values()), default=0)
    text = format_table(["Word", "Model", "Same form", "Neighbours"], rows)
    text += "\n\n" + format_table(["", *MODELS], [[f"Same form, mean of {word_count} words", *means]])
    differences = {f"{a} over {b}": compare_models(a, b) for a, b in RANKED_PAIRS}
    return text, [
        build_claim_row(f"Same-form neighbours rise from `symmetric` to `concatenated`: {corpus}", differences)
    ]


def report_times(rounds):
    """Return the median times. A claim about a ratio is decided only if all `rounds` agree."""

    def build_ratio_claim(text, baseline, stage, max_ratio):
        ratios = sorted(seconds[CONCATENATED][stage] / seconds[baseline][stage] for seconds in rounds)
        if not ratios:
            return [text, NOT_RUN, ""]
        verdict = HOLDS if ratios[-1] <= max_ratio else FAILS if ratios[0] > max_ratio else NOISE
        return [text, verdict, f"{statistics.median(ratios):.2f} times as long ({ratios[0]:.2f} to {ratios[-1]:.2f})"]

    def format_median(model, stage):
        return f"{statistics.median(seconds[model][stage] for seconds in rounds):.2f}" if rounds else NOT_RUN

    titles = {"counting": "Reading and counting", "all": "An epoch, all cells", "sampled": "An epoch, sampled cells"}
    rows = [[title, *(format_median(model, stage) for model in MODELS)] for stage, title in titles.items()]
    claims = [
        build_ratio_claim("`concatenated` counts sooner than `symmetric`", SYMMETRIC, "counting", 1),
        build_ratio_claim("It trains in half the time of `asymmetric`: all cells", ASYMMETRIC, "all", MAX_HALF_RATIO),
        build_ratio_claim(
            "It trains in half the time of `asymmetric`: sampled cells", ASYMMETRIC, "sampled", MAX_HALF_RATIO
        ),
        build_ratio_claim("It trains in less than half the time of `symmetric`: all cells", SYMMETRIC, "all", 0.5),
    ]
    return format_table(["Seconds", *MODELS], rows), claims
