"""The sections of the report. Each function returns a section's text and the claims that it decides."""

import wordlore
from reproduce.faruqui_dyer import published
from reproduce.faruqui_dyer.experiments import (
    DENSE,
    DISTRIBUTIONAL,
    FUSED,
    JOINED,
    RESCALED,
    SKIPGRAM,
    SPARSE,
    TASKS,
    WEIGHTED,
)
from reproduce.report import format_score, format_table
from reproduce.verdicts import FAILS, HOLDS, NOISE, NOT_RUN, build_claim_row, find_difference

# A claim about a count holds if the measured value is within this relative tolerance of the paper's.
RELATIVE_TOLERANCE = 0.1


def report_sizes(vectors):
    rows = []
    for size in vectors.record["sizes"]:
        words, features = size["published"]
        rows.append([size["lexicon"], *(f"{n:,}" for n in (size["words"], words, size["features"], features))])
    union = vectors.record["sizes"][-1]
    words, features, values = union["words"], union["features"], union["values"]
    sparsity = 100 * (1 - values / words / features)

    def compare_count(text, actual, expected):
        return [
            text.format(expected),
            HOLDS if abs(actual / expected - 1) <= RELATIVE_TOLERANCE else FAILS,
            f"{actual:.1f}",
        ]

    claims = [
        [f"{published.SPARSITY}% sparse", HOLDS if sparsity >= published.SPARSITY else FAILS, f"{sparsity:.2f}%"],
        compare_count("{} features a word", values / words, published.FEATURES_PER_WORD),
        compare_count("{} words a feature", values / features, published.WORDS_PER_FEATURE),
    ]
    return format_table(["Lexicon", "Words", "Paper", "Features", "Paper"], rows), claims


def report_examples(vectors):
    feature_names = {feature for part in vectors.parts.values() for feature in part.features}
    words_by_feature = [
        dict(vectors.words_with(feature)) if feature in feature_names else {} for feature in published.FEATURES
    ]
    rows, matches = [], []
    for word, expected in published.TABLE_2.items():
        pairs = [(int(word in words), value) for words, value in zip(words_by_feature, expected, strict=True)]
        rows.append([word, *(actual if actual == value else f"**{actual}** ({value})" for actual, value in pairs)])
        matches += [actual == value for actual, value in pairs]
    verdict = [
        "The vectors of Table 2",
        HOLDS if all(matches) else FAILS,
        f"{sum(matches)} of {len(matches)} cells agree",
    ]
    return format_table(["Word", *published.FEATURES], rows), [verdict]


def report_scores(rows, results):
    """Return Table 3, with the paper's scores in parentheses."""

    def format_cells(row):
        expected = [f" ({value})" for value in published.TABLE_3.get(row, ())] or [""] * len(TASKS)
        return [format_score(results.get((row, task))) + value for task, value in zip(TASKS, expected, strict=True)]

    def compare_with_baselines(task, first, baselines):
        return {f"over {baseline}": find_difference(results, task, first, baseline) for baseline in baselines}

    def compare_on_all_tasks(first):
        return {title: find_difference(results, task, first, SKIPGRAM) for task, title in TASKS.items()}

    # This claim requires only that there is no significant loss.
    competitive = build_claim_row(f"{SPARSE} is competitive on SST", compare_with_baselines("sst", SPARSE, [SKIPGRAM]))
    competitive[1] = HOLDS if competitive[1] == NOISE else competitive[1]
    claims = [
        build_claim_row(
            f"Corpus vectors beat {SPARSE} on WS-353",
            {row: find_difference(results, "ws353", row, SPARSE) for row in DISTRIBUTIONAL},
        ),
        build_claim_row(f"{SPARSE} beats them on SimLex", compare_with_baselines("simlex", SPARSE, DISTRIBUTIONAL)),
        build_claim_row(f"{DENSE} beats them on SimLex", compare_with_baselines("simlex", DENSE, DISTRIBUTIONAL)),
        build_claim_row(f"{SPARSE} beats them on RG-65", compare_with_baselines("rg65", SPARSE, DISTRIBUTIONAL)),
        competitive,
        build_claim_row(
            f"{SPARSE} beats them on NP, by McNemar's test", compare_with_baselines("np", SPARSE, DISTRIBUTIONAL)
        ),
        *(
            build_claim_row(f"{row} beats {SKIPGRAM} on every task", compare_on_all_tasks(row))
            for row in (JOINED, RESCALED)
            if row in rows
        ),
        *(build_claim_row(f"Ours: so does {row}", compare_on_all_tasks(row)) for row in (WEIGHTED, FUSED)),
    ]
    return format_table(["Vectors", *TASKS.values()], [[row, *format_cells(row)] for row in rows]), claims


def report_coverage(rows, results):
    def format_cells(row, path):
        task_results = [results.get((row, task)) for task in TASKS]
        if not all(task_results):
            return [NOT_RUN] * (len(TASKS) + 2)
        vectors = wordlore.load(path)
        return [f"{len(vectors):,}", f"{vectors.vector_size:,}", *(f"{result['covered']:,}" for result in task_results)]

    totals = {task: f" of {result['total']:,}" for (_, task), result in results.items()}
    header = ["Vectors", "Words", "Width", *(title + totals.get(task, "") for task, title in TASKS.items())]
    return format_table(header, [[row, *format_cells(row, path)] for row, path in rows.items()]), []


def report_ablation(baseline, results):
    """Return the change in each score from `baseline`, with an asterisk where p < 0.05."""

    def format_cell(row, task):
        change = find_difference(results, task, row, baseline)
        return (
            f"{change.value:+.1f}" + "\\*" * change.is_significant if change else format_score(results.get((row, task)))
        )

    rows = dict.fromkeys(row for row, _ in results) or [baseline]
    return format_table(
        ["Vectors", *TASKS.values()], [[row, *(format_cell(row, task) for task in TASKS)] for row in rows]
    ), []
