"""The `evaluate` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer
from typer import Argument, Option

from wordlore.cli.display import print_json, print_table, printable, progress_display
from wordlore.cli.shared import Header, Json
from wordlore.errors import WordloreError

if TYPE_CHECKING:
    from wordlore.config import Device
    from wordlore.evaluation.evaluation_options import AnalogyMethod, UnknownWordPolicy

commands = typer.Typer()

_TASKS_HELP = (
    "ws353, rg65, simlex, simverb, men, rw, google (these are the quick ones), sst, np, pos, chunking, or all. "
    "For tuning: simverb-dev, men-dev, msr, msr-dev, bats, sst-dev, np-dev, pos-dev, chunking-dev. Repeat for several."
)
_SPLITS_HELP = "Give one file, or training and test files, or training, development and test files."


@commands.command()
def evaluate(
    vectors: Annotated[list[Path], Argument(help="Vector files in any format.")],
    tasks: Annotated[list[str] | None, Option("--task", metavar="NAME", help=_TASKS_HELP)] = None,
    pairs: Annotated[list[Path] | None, Option(metavar="FILE", help="Your own rows of two words and a score.")] = None,
    analogies: Annotated[list[Path] | None, Option(metavar="FILE", help="Your own rows of four words.")] = None,
    sentences: Annotated[
        list[Path] | None, Option(metavar="FILE", help=f"Your own rows of a label and a text. {_SPLITS_HELP}")
    ] = None,
    tagged: Annotated[
        list[Path] | None, Option(metavar="FILE", help=f"Your own CoNLL columns or CoNLL-U. {_SPLITS_HELP}")
    ] = None,
    unknown: Annotated[
        str, Option(metavar="skip|zero|guess", help="How to score a pair or question with an unknown word.")
    ] = "skip",
    language: Annotated[
        str | None, Option(metavar="CODE", help="For multilingual vectors; fr,de for cross-lingual pairs.")
    ] = None,
    method: Annotated[str, Option(metavar="add|mul", help="Solve analogies by 3CosAdd or 3CosMul.")] = "add",
    max_vocab: Annotated[int | None, Option(metavar="N", help="Use only the first N words of each file.")] = None,
    resamples: Annotated[int, Option(metavar="N", help="The number of bootstrap resamples; 0 for none.")] = 1000,
    seed: Annotated[int, Option(metavar="N", help="The random seed of the bootstrap and the first tagger.")] = 0,
    seeds: Annotated[int, Option(metavar="N", help="The number of taggers to train.")] = 3,
    epochs: Annotated[int | None, Option(metavar="N", help="The maximum number of epochs of a tagger.")] = None,
    random_start: Annotated[bool, Option("--random-start", help="Also train taggers without vectors.")] = False,
    device: Annotated[str, Option(metavar="cpu|cuda", help="The device to train taggers on.")] = "cpu",
    threads: Annotated[int | None, Option(metavar="N", help="The number of threads.  [default: all cores]")] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="The encoding of your own task files.")] = "utf-8",
    header: Header = None,
    columns: Annotated[
        list[str] | None,
        Option("--column", metavar="NAME|N", help="A column of words: two for --pairs, four for --analogies."),
    ] = None,
    score_column: Annotated[str | None, Option(metavar="NAME|N", help="The rating column of --pairs.")] = None,
    text_column: Annotated[str | None, Option(metavar="NAME|N", help="The text column of --sentences.")] = None,
    label_column: Annotated[str | None, Option(metavar="NAME|N", help="The label column of --sentences.")] = None,
    tag_column: Annotated[
        str | None, Option(metavar="NAME|N", help="The tag column of --tagged. [default: the last, or upos]")
    ] = None,
    sections: Annotated[bool, Option("--sections", help="Show each section of the analogies.")] = False,
    as_json: Json = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    as_markdown: Annotated[bool, Option("--markdown", help="Print Markdown.")] = False,
) -> None:
    """Score and compare vectors on benchmarks or your own data. With no task, run the quick ones."""
    from wordlore import evaluation
    from wordlore.evaluation import report

    if as_json + as_csv + as_markdown > 1:
        raise WordloreError("Choose one of --json, --csv and --markdown.")
    with progress_display() as progress:
        results = evaluation.evaluate(
            vectors,
            tasks,
            pairs=pairs,
            analogies=analogies,
            sentences=sentences,
            tagged=tagged,
            unknown=cast("UnknownWordPolicy", unknown),
            language=language,
            method=cast("AnalogyMethod", method),
            max_vocab=max_vocab,
            resamples=resamples,
            seed=seed,
            seeds=seeds,
            epochs=epochs,
            random_start=random_start,
            device=cast("Device", device),
            threads=threads,
            encoding=encoding,
            header=header,
            columns=columns,
            score_column=score_column,
            text_column=text_column,
            label_column=label_column,
            tag_column=tag_column,
            progress=progress,
        )
    if as_json:
        print_json(results.to_dict()["results"])
    elif as_csv or as_markdown:
        text = (report.to_csv if as_csv else report.to_markdown)(results, sections=sections)
        print(printable(text, lines=True), end="")
    else:
        for table in report.build_report_tables(results, sections=sections):
            if table.title:
                print(table.title)
            print_table(table.header, table.rows, table.right_aligned)
            print()
        print("\n".join(map(printable, report.describe_policies(results))))
