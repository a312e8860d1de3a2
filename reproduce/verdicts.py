"""Decides whether a claim holds. A claim is a list of score differences that the paper expects to be positive."""

from typing import NamedTuple

NOT_RUN = "not run"
HOLDS, FAILS, NOISE = "holds", "doesn't hold", "within noise"
SIGNIFICANCE_LEVEL = 0.05


class ScoreDifference(NamedTuple):
    """The score of the vectors that the paper favors, minus the baseline's. `p` is None if there is no test."""

    value: float
    p: float | None

    @property
    def is_significant(self):
        return self.p is not None and self.p < SIGNIFICANCE_LEVEL

    def __str__(self):
        test = "no test" if self.p is None else "p < 0.001" if self.p < 0.001 else f"p = {self.p:.3f}"
        return f"{self.value:+.1f} ({test})"


def find_difference(results, task, first, second):
    """Return the paired test of `first` minus `second` on `task`, or None if it was not run."""
    for name, other, sign in ((first, second, 1), (second, first, -1)):
        for comparison in results.get((name, task), {}).get("differences", ()):
            if comparison["other"] == other and comparison["difference"] is not None:
                return ScoreDifference(sign * comparison["difference"], comparison["p"])
    return None


def decide_verdict(differences):
    """Return FAILS if any difference is significantly negative, and HOLDS only if all are significantly positive."""
    if any(difference and difference.is_significant and difference.value < 0 for difference in differences):
        return FAILS
    if not differences or None in differences:
        return NOT_RUN
    return HOLDS if all(difference.is_significant for difference in differences) else NOISE


def build_claim_row(text, differences):
    """Return a row of the verdict table that lists the named `differences`."""
    evidence = "; ".join(f"{name} {difference or NOT_RUN}" for name, difference in differences.items())
    return [text, decide_verdict(list(differences.values())), evidence]


def build_summary_row(text, differences):
    """Return a row of the verdict table that counts the `differences` by outcome."""
    win_count, loss_count = (
        sum(
            bool(difference and difference.is_significant and sign * difference.value > 0) for difference in differences
        )
        for sign in (1, -1)
    )
    missing_count = differences.count(None)
    counts = {
        "clearly ahead": win_count,
        NOISE: len(differences) - win_count - loss_count - missing_count,
        "clearly behind": loss_count,
    }
    summary = ", ".join(f"{count} {name}" for name, count in (counts | {NOT_RUN: missing_count}).items() if count)
    return [text, decide_verdict(differences), f"of {len(differences)} comparisons, {summary}"]
