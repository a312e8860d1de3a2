"""Evaluation of vectors on benchmarks and custom data, with confidence intervals and significance tests."""

from wordlore.evaluation.evaluation_options import EvaluationOptions as EvaluationOptions
from wordlore.evaluation.pairs import Pair, read_pairs
from wordlore.evaluation.report import to_csv, to_markdown
from wordlore.evaluation.results import Difference, Result, Results, Section, read_results
from wordlore.evaluation.run import evaluate

__all__ = [
    "Difference",
    "Pair",
    "Result",
    "Results",
    "Section",
    "evaluate",
    "read_pairs",
    "read_results",
    "to_csv",
    "to_markdown",
]
