"""`contrast` and `passages`. An omitted flag is None, so that the library's default applies."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from wordlore.cli.associations import join_word_sets
from wordlore.cli.declared_options import with_declared_options
from wordlore.cli.display import print_json, print_table, printable, progress_display
from wordlore.cli.plot import Font
from wordlore.cli.shared import DecimalComma, Json, select_explicit_arguments, validate_table_output
from wordlore.config import ReaderOptions
from wordlore.errors import WordloreError
from wordlore.formatting import format_number
from wordlore.tokenizer import Tokenizer

if TYPE_CHECKING:
    from wordlore.analysis.usage import Contrast, Contrasts

commands = typer.Typer()

_DEFAULT_TOP = 20
_Corpus = Annotated[list[Path], typer.Argument(help="Tables, documents, directories or archives, as for train.")]
_Metadata = Annotated[Path | None, Option(metavar="TABLE", help="Additional fields, with a row for each file.")]
_Vectors = Annotated[Path | None, Option(help="Embed contexts with these.  [default: trained on the corpus]")]
_Output = Annotated[Path | None, Option("--output", "-o", help="Write a table: .csv or .tsv.")]
_Top = Annotated[int | None, Option(metavar="N", help="How many to list.  [default: 20; all for --json and -o]")]
_with_corpus_options = with_declared_options(
    Tokenizer, ReaderOptions, "threads", "memory", "temp_dir", omit=["keep_punctuation"]
)


def _collect_keywords(arguments: dict[str, Any]) -> dict[str, Any]:
    """Validate the output path among `arguments`, and return those that are keywords of the library."""
    inputs = [*arguments["corpus"], arguments["metadata"], arguments["vectors"]]
    validate_table_output(arguments["output"], inputs)
    return select_explicit_arguments(arguments, without=("output", "as_json", "decimal_comma", "plot", "font"))


@commands.command("contrast")
@_with_corpus_options
def run_contrast(
    corpus: _Corpus,
    by: Annotated[list[str], Option(metavar="FIELD", help="What makes the groups: a column, or folder.")],
    word: Annotated[list[str] | None, Option(help="A word or phrase. May be repeated.  [default: all]")] = None,
    unit: Annotated[str | None, Option(metavar="FIELD", help="Shuffle whole authors, say, not documents.")] = None,
    over: Annotated[str | None, Option(metavar="FIELD", help="Compare the groups in each period of this.")] = None,
    bin: Annotated[int | None, Option(metavar="N", help="Bin the years of --over, or else of --by.")] = None,
    low: Annotated[
        list[str] | None, Option(metavar="W,W", help="One pole of an axis to project the groups onto.")
    ] = None,
    high: Annotated[list[str] | None, Option(metavar="W,W", help="Its other pole.")] = None,
    metadata: _Metadata = None,
    vectors: _Vectors = None,
    top: _Top = None,
    as_json: Json = False,
    output: _Output = None,
    plot: Annotated[Path | None, Option(help="Draw a figure: .png, .svg, .pdf or .jpg.")] = None,
    font: Font = None,
    decimal_comma: DecimalComma = False,
    min_count: Annotated[int | None, Option(help="Scan the words with this many uses.  [default: 30]")] = None,
    shuffles: Annotated[int | None, Option(help="For each word; the strongest get more.  [default: 1000]")] = None,
    seed: Annotated[int | None, Option(help="[default: 0]")] = None,
    **options: Any,
) -> None:
    """Test whether groups of documents use a word differently, and show how."""
    keywords = _collect_keywords(locals())
    if len(by) > 1:
        raise WordloreError(f"--by takes one field. To compare within periods, give --by {by[0]} --over {by[1]}.")
    encoding = ReaderOptions(encoding=keywords.get("encoding", "utf-8")).default_encoding
    keywords |= {name: join_word_sets(keywords[name], encoding) for name in ("low", "high") if name in keywords}
    keywords["by"] = by[0]
    if plot:
        from wordlore import plot as plots
        from wordlore.plot.contrasts import validate_contrast_chart
        from wordlore.plot.figures import validate_figure_path

        validate_figure_path(plot, [*corpus, *filter(None, [output])])
        validate_contrast_chart(word or (), font)
    from wordlore.analysis import usage

    with progress_display() as progress:
        contrasts = usage.contrast(**keywords, progress=progress)
    if output:
        contrasts.save(output, decimal_comma=decimal_comma)
    if as_json:
        typer.echo(printable(contrasts.verdict), err=True)
        print_json([result.to_dict() for result in contrasts])
    else:
        print(printable(contrasts.verdict))
        if word:
            for name in dict.fromkeys(result.word for result in contrasts):
                for result in contrasts.select_word(name):
                    _print_word(contrasts, result)
        else:
            _print_scan(contrasts, top or _DEFAULT_TOP)
    if plot:
        plots.save(plots.contrast_chart(contrasts, font=font), plot)


def _format_interval(interval: tuple[float, float] | None) -> str:
    return "n/a" if interval is None else f"{interval[0]:.3f} to {interval[1]:.3f}"


def _print_scan(contrasts: "Contrasts", top: int) -> None:
    print("" if contrasts[0].significant else "These come closest, and may well be chance.\n")
    groups, periods = contrasts.groups if len(contrasts.groups) <= 3 else [], ["period"] * bool(contrasts.factors.over)
    header = ["word", *periods, "effect", "95% interval", "p", "q", "uses", *(f"near, for {name}" for name in groups)]
    rows = []
    for result in contrasts[:top]:
        neighbors = {summary.group: ", ".join(summary.neighbours[:3]) for summary in result.groups}
        numbers = [
            format_number(result.effect),
            _format_interval(result.interval),
            format_number(result.p, ".2g"),
            format_number(result.q, ".2g"),
        ]
        occurrence_count = f"{sum(summary.uses for summary in result.groups):,}"
        rows.append(
            [
                result.word,
                *[str(result.period)] * len(periods),
                *numbers,
                occurrence_count,
                *(neighbors.get(group, "") for group in groups),
            ]
        )
    print_table(header, rows, right_aligned=range(1 + len(periods), 6 + len(periods)))


def _print_word(contrasts: "Contrasts", result: "Contrast") -> None:
    title = result.word + (f", {result.period}" if result.period else "")
    line = f"{title}: effect {format_number(result.effect)} (95% interval {_format_interval(result.interval)})"
    if result.p is not None:
        line += f", p {result.p:.2g}, q {result.q:.2g}" + (
            ", significant" if result.significant else ", not significant"
        )
    print(f"\n{printable(line)}")
    if result.note:
        print(printable(result.note))
    if contrasts.has_axis and result.poles:
        low, high = map(", ".join, result.poles)
        print(printable(f"Position: from {low} to {high}; p along this axis {format_number(result.axis_p, '.2g')}"))
    has_units, has_axis = bool(contrasts.factors.unit), contrasts.has_axis
    header = [
        contrasts.factors.by,
        "uses",
        "documents",
        *["units"] * has_units,
        *["position", "95% interval"] * has_axis,
    ]
    rows = (
        [summary.group, f"{summary.uses:,}", f"{summary.documents:,}", *[f"{summary.units:,}"] * has_units]
        + [format_number(summary.position), _format_interval(summary.interval)] * has_axis
        + [", ".join(summary.neighbours)]
        for summary in result.groups
    )
    print_table([*header, "neighbours that set it apart"], rows, right_aligned=range(1, len(header)))
    passage_count = 3 if len(result.groups) <= 3 and not result.period else 1
    print_table(
        [],
        (
            [f"  {summary.group}", passage.document, passage.text]
            for summary in result.groups
            for passage in summary.passages[:passage_count]
        ),
    )


@commands.command("passages")
@_with_corpus_options
def run_passages(
    corpus: _Corpus,
    word: Annotated[str, Option(help="A word or phrase.")],
    near: Annotated[str | None, Option(metavar="OTHER", help="Show the uses that explain this neighbour.")] = None,
    metadata: _Metadata = None,
    vectors: Annotated[Path | None, Option(help="With --near, also rank uses by their context.")] = None,
    top: _Top = None,
    width: Annotated[int | None, Option(help="Characters to each side.  [default: 70]")] = None,
    as_json: Json = False,
    output: _Output = None,
    **options: Any,
) -> None:
    """List the occurrences of a word with their context and document."""
    keywords = _collect_keywords(locals())
    from wordlore.analysis import usage

    keywords.setdefault("top", None if as_json or output else _DEFAULT_TOP)
    with progress_display() as progress:
        results = usage.passages(**keywords, progress=progress)
    if output:
        results.save(output)
    if as_json:
        print_json([passage.to_dict() for passage in results])
    elif not output:
        rows = ([passage.document, passage.before.rstrip(), passage.word + passage.after] for passage in results)
        print_table([], rows, right_aligned=[1])
