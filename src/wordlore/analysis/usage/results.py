"""The result types of `contrast` and `passages`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from wordlore.analysis.row_results import RowResult
from wordlore.validation import validate_parameters

if TYPE_CHECKING:
    from wordlore.analysis.usage.design import Factors

SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class Passage:
    """One occurrence of a word, with its context.

    Attributes:
        document: The name of the document.
        before: The text before the word.
        word: The word as the document spells it.
        after: The text after the word.
    """

    document: str
    before: str
    word: str
    after: str

    @property
    def text(self) -> str:
        """The word with its context."""
        return self.before + self.word + self.after

    def to_dict(self) -> dict[str, str]:
        """Convert the passage to values that `json.dumps` accepts.

        Returns:
            The value of each attribute, and `text`.
        """
        return vars(self) | {"text": self.text}


class Passages(list[Passage], RowResult):
    """A list of `Passage`s. Its table has the columns `document`, `before`, `word` and `after`."""

    def _build_table(self) -> tuple[list[str], list[list[Any]]]:
        rows = [[passage.document, passage.before, passage.word, passage.after] for passage in self]
        return ["document", "before", "word", "after"], rows


@dataclass
class GroupUse:
    """How one group of documents uses a word.

    Attributes:
        group: The name of the group.
        uses: The number of occurrences of the word.
        documents: The number of documents that contain it.
        units: The number of units that contain it.
        position: The projection of the mean context vector onto the axis between the contrast's `poles`.
        interval: The 95% confidence interval of `position`.
        neighbours: Words that are closer to this group's contexts than to the other groups'.
        passages: Typical occurrences, from distinct documents.
    """

    group: str
    uses: int
    documents: int
    units: int
    position: float | None = None
    interval: tuple[float, float] | None = None
    neighbours: list[str] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)


@dataclass
class Contrast:
    """The test of one word in one period.

    Attributes:
        word: The word or phrase.
        period: The name of the period, or None without `over`.
        groups: A summary for each group that uses the word.
        effect: The squared distance between the groups' mean context vectors, corrected for sample size.
        interval: The 95% confidence interval of `effect`.
        p: The p-value of the permutation test.
        q: `p` adjusted for all tests, by the Benjamini-Hochberg procedure.
        shuffles: The number of permutations behind `p`.
        poles: The words at the negative and the positive end of the axis of the groups' positions.
        axis_p: The p-value along the axis from `low` to `high` alone.
        note: The reason why a value is None or a group was not tested.
    """

    word: str
    period: str | None
    groups: list[GroupUse]
    effect: float | None = None
    interval: tuple[float, float] | None = None
    p: float | None = None
    q: float | None = None
    shuffles: int = 0
    poles: tuple[list[str], list[str]] | None = None
    axis_p: float | None = None
    note: str = ""

    @property
    def significant(self) -> bool:
        """Whether `q` is below 0.05."""
        return self.q is not None and self.q < SIGNIFICANCE_LEVEL

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to values that `json.dumps` accepts.

        Returns:
            The value of each attribute, and `significant`.
        """
        groups = [
            vars(group) | {"passages": [passage.to_dict() for passage in group.passages]} for group in self.groups
        ]
        leading = {"word": self.word, "effect": self.effect, "p": self.p, "q": self.q, "significant": self.significant}
        return leading | {name: value for name, value in vars(self).items() if name != "groups"} | {"groups": groups}


class Contrasts(list[Contrast], RowResult):
    """A list of `Contrast`s in ascending order of p. Its table has a row for each, with columns for each group.

    Args:
        results: The items of the list.
        verdict: A summary of all tests, including those that `top` excluded.
        factors: The arguments `by`, `over`, `unit` and `bin`, as attributes.
        words: The requested words, or an empty list for a scan.
        groups: The sorted names of the groups.
        periods: The sorted names of the periods, or `[None]`.
        has_axis: Whether the positions are on an axis from `low` to `high`.
    """

    def __init__(
        self,
        results: Iterable[Contrast],
        verdict: str,
        factors: "Factors",
        words: list[str],
        groups: list[str],
        periods: list[str | None],
        has_axis: bool,
    ) -> None:
        super().__init__(results)
        self.verdict, self.factors, self.words, self.has_axis = verdict, factors, words, has_axis
        self.groups, self.periods = groups, periods

    @validate_parameters
    def select_word(self, word: str) -> list[Contrast]:
        """Select the results of one word.

        Args:
            word: The word, as its results spell it.

        Returns:
            Its results, in the order of `periods`.
        """
        results = (result for result in self if result.word == word)
        return sorted(results, key=lambda result: self.periods.index(result.period))

    def to_dict(self) -> dict[str, Any]:
        """Convert the results to values that `json.dumps` accepts.

        Returns:
            The `verdict`, and under "results" the dictionary of each `Contrast`.
        """
        return {"verdict": self.verdict, "results": [result.to_dict() for result in self]}

    def _build_table(self) -> tuple[list[str], list[list[Any]]]:
        header = ["word", "period", "effect", "low", "high", "p", "q", "axis_p", "note"]
        columns = ["uses", "documents", "units", "neighbours", "passage"]
        columns += ["position", "position_low", "position_high"] * self.has_axis
        rows = []
        for result in self:
            row: list[Any] = [
                result.word,
                result.period,
                result.effect,
                *(result.interval or [None] * 2),
                result.p,
                result.q,
            ]
            row += [result.axis_p, result.note]
            summaries = {summary.group: summary for summary in result.groups}
            for summary in (summaries.get(group) or GroupUse(group, 0, 0, 0) for group in self.groups):
                texts = [" ".join(summary.neighbours), summary.passages[0].text if summary.passages else None]
                cells = [
                    summary.uses,
                    summary.documents,
                    summary.units,
                    *texts,
                    summary.position,
                    *(summary.interval or [None] * 2),
                ]
                row += cells[: len(columns)]
            rows.append(row)
        header += [f"{column}_{group}" for group in self.groups for column in columns]
        omitted = ["period"] * (self.factors.over is None) + ["axis_p"] * (not self.has_axis)
        indices = [index for index, name in enumerate(header) if name not in omitted]
        return [header[index] for index in indices], [[row[index] for index in indices] for row in rows]
