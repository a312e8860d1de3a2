"""Faruqui and Dyer's classifier: L2-regularized logistic regression, with C selected on development data."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax

from wordlore._runtime.parallel import open_matmul_pool
from wordlore._runtime.progress import Progress, ProgressCallback
from wordlore.evaluation.evaluation_options import EvaluationOptions
from wordlore.evaluation.logistic import Examples, LogisticModel, fit_logistic_model
from wordlore.evaluation.statistics import ClassifierDecisions
from wordlore.evaluation.task import Outcome, factorize_keys
from wordlore.vectors import Array, Vectors

# For examples of about unit norm, these range from strong regularization to almost none.
C_VALUES = tuple(10 ** (step / 2) for step in range(-4, 11))
_TOP_FEATURE_COUNT = 8


class SplitPlan(NamedTuple):
    """The indices of the examples for tuning (`train`, `dev`), and the (train, test) indices of each scored round."""

    train: Array
    dev: Array
    rounds: list[tuple[Array, Array]]

    @property
    def test_indices(self) -> Array:
        return np.concatenate([test for _, test in self.rounds])


def plan_single_split(train_count: int, dev_count: int, test_count: int) -> SplitPlan:
    """Return the plan for consecutive training, development and test examples."""
    train, dev, test = np.split(np.arange(train_count + dev_count + test_count), [train_count, train_count + dev_count])
    return SplitPlan(train, dev, [(train, test)])


def plan_cross_validation(folds: Array, *, tuning: bool = False) -> SplitPlan:
    """Tune on fold 0, and test on each other fold after training on the rest. With `tuning`, test only on fold 0."""
    first, *others = ((np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds))
    return SplitPlan(*first, [first] if tuning else others)


class ClassificationProblem(NamedTuple):
    """`covered` is a mask over all examples. `build_examples` is called only if a test example is covered."""

    build_examples: Callable[[], Examples]
    labels: Sequence[str]
    covered: Array
    plan: SplitPlan
    policy: str


def run_classification(
    problem: ClassificationProblem, vectors: Vectors, options: EvaluationOptions, progress: ProgressCallback
) -> Outcome:
    covered = problem.covered[problem.plan.test_indices]
    correct, details = np.zeros_like(covered), dict[str, Any]()
    if covered.any():
        correct, details = _tune_and_test(
            problem.build_examples(), problem.labels, problem.plan, vectors, options, progress
        )
    item_scores = ClassifierDecisions.from_correct(correct, np.arange(len(correct)))
    return Outcome(item_scores, covered, np.full(len(covered), covered.any()), problem.policy, details=details)


def _tune_and_test(
    examples: Examples,
    labels: Sequence[str],
    plan: SplitPlan,
    vectors: Vectors,
    options: EvaluationOptions,
    progress: ProgressCallback,
) -> tuple[Array, dict[str, Any]]:
    """Return whether each test example is classified correctly, and the details of the result."""
    label_names, targets = list(dict.fromkeys(labels)), factorize_keys(labels)
    step_count = len(C_VALUES) + len(plan.rounds)
    train, dev = examples.take(plan.train), examples.take(plan.dev)
    best_model, best_c, min_loss, correct = None, C_VALUES[0], np.inf, []
    with open_matmul_pool(options.threads) as pool:
        for step, c in enumerate(C_VALUES):
            progress(Progress("classifier", step, step_count))
            model = fit_logistic_model(train, targets[plan.train], len(label_names), c, best_model)
            # The log loss is less noisy than the accuracy, and in practice has one minimum in C.
            loss = -log_softmax(model.compute_logits(dev), axis=1)[np.arange(len(plan.dev)), targets[plan.dev]].mean()
            if loss >= min_loss:
                break
            best_model, best_c, min_loss = model, c, loss
        assert best_model is not None

        def score_round(round_indices: tuple[Array, Array]) -> Array:
            train_indices, test_indices = round_indices
            # No warm start: `best_model` was trained on this round's test examples.
            model = (
                best_model
                if train_indices is plan.train
                else fit_logistic_model(examples.take(train_indices), targets[train_indices], len(label_names), best_c)
            )
            return np.asarray(model.compute_logits(examples.take(test_indices)).argmax(axis=1) == targets[test_indices])

        for round_correct in pool.map(score_round, plan.rounds):
            correct.append(round_correct)
            progress(Progress("classifier", len(C_VALUES) + len(correct), step_count))
    details = {"tuned": {"C": best_c}, "features": _find_top_features(best_model, label_names, examples, vectors)}
    return np.concatenate(correct), details


def _find_top_features(
    model: LogisticModel, labels: Sequence[str], examples: Examples, vectors: Vectors
) -> dict[str, list[tuple[str, float]]]:
    parts = list(vectors.parts.items())
    part_offsets = np.cumsum([0, *(part.dim for _, part in parts)])
    columns = np.repeat(examples.columns, examples.slot_count)
    part_indices = np.searchsorted(part_offsets, columns, "right") - 1
    named_columns = np.flatnonzero(np.array([part.features is not None for _, part in parts])[part_indices])
    if not named_columns.size:
        return {}

    def format_feature(index: int) -> str:
        part_name, part = parts[part_indices[index]]
        assert part.features is not None
        prefix = f"word {index % examples.slot_count + 1}: " if examples.slot_count > 1 else ""
        return f"{prefix}{part.features[columns[index] - part_offsets[part_indices[index]]]} ({part_name})"

    return {
        label: [
            (format_feature(index), float(row[index]))
            for index in named_columns[np.argsort(-row[named_columns])[:_TOP_FEATURE_COUNT]]
            if row[index] > 0
        ]
        for label, row in zip(labels, model.label_weights, strict=True)
    }
