import pytest

from reproduce.verdicts import ScoreDifference, build_summary_row, decide_verdict, find_difference

WIN, LOSS, INSIGNIFICANT, UNTESTED = (
    ScoreDifference(2, 0.01),
    ScoreDifference(-2, 0.01),
    ScoreDifference(-2, 0.3),
    ScoreDifference(2, None),
)


@pytest.mark.parametrize(
    ("differences", "expected"),
    [
        ([WIN, WIN], "holds"),
        ([WIN, INSIGNIFICANT], "within noise"),
        ([UNTESTED], "within noise"),
        ([WIN, LOSS], "doesn't hold"),
        ([None, LOSS], "doesn't hold"),
        ([WIN, None], "not run"),
        ([], "not run"),
    ],
)
def test_claim_requires_all_differences_significant(differences, expected):
    assert decide_verdict(differences) == expected


def test_difference_sign_follows_argument_order():
    results = {("b", "np"): {"differences": [{"other": "a", "difference": 3, "p": 0.2}]}}
    assert [find_difference(results, "np", *pair) for pair in ("ba", "ab", "ac")] == [(3, 0.2), (-3, 0.2), None]


def test_summary_counts_comparisons_by_outcome():
    evidence = build_summary_row("", [WIN, WIN, LOSS, INSIGNIFICANT, None])[2]
    assert evidence == "of 5 comparisons, 2 clearly ahead, 1 within noise, 1 clearly behind, 1 not run"
