"""The commands `train`, `count` and `demo`. An omitted option is None, and the library resolves it."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import wordlore
from wordlore.cli.declared_options import with_declared_options
from wordlore.cli.display import print_table, printable, progress_display
from wordlore.cli.shared import select_explicit_arguments
from wordlore.config import ModelOptions, ReaderOptions, RuntimeOptions, VocabularyOptions
from wordlore.tokenizer import Tokenizer

commands = typer.Typer()

_Texts = Annotated[
    list[Path], typer.Argument(help="Texts, documents, tables, directories, archives, - for standard input, or counts.")
]
_Vocabulary = Annotated[Path | None, Option(help="Use just the words of this vocab.txt, counts or .lore.")]


@commands.command()
@with_declared_options(ModelOptions, VocabularyOptions, Tokenizer, ReaderOptions, RuntimeOptions)
def train(
    corpus: _Texts,
    output: Annotated[
        Path, Option("--output", "-o", help="Its extension selects the format: .lore, .txt, .vec, .bin.")
    ],
    vocabulary: _Vocabulary = None,
    init: Annotated[Path | None, Option(help="Adapt these vectors to the corpus.")] = None,
    **options: Any,
) -> None:
    """Train word vectors on text or counts."""
    with progress_display() as progress:
        vectors = wordlore.train(
            corpus,
            output=output,
            vocabulary=vocabulary,
            init=init,
            progress=progress,
            **select_explicit_arguments(options),
        )
    print(f"Saved {len(vectors):,} words × {vectors.vector_size} to {output}", file=sys.stderr)


@commands.command()
@with_declared_options("model", "window", VocabularyOptions, Tokenizer, ReaderOptions, "threads", "memory", "temp_dir")
def count(
    corpus: _Texts,
    output: Annotated[Path, Option("--output", "-o", help="The counts, which train accepts instead of a corpus.")],
    vocabulary: _Vocabulary = None,
    save_vocabulary: Annotated[Path | None, Option(help="Also write the words as Stanford's vocab.txt.")] = None,
    to: Annotated[str, Option(metavar="counts|stanford", help="The format of the output.")] = "counts",
    **options: Any,
) -> None:
    """Count co-occurrences once to train on them often, or add up counts."""
    keywords = select_explicit_arguments(
        options | {"to": to, "vocabulary": vocabulary, "save_vocabulary": save_vocabulary}
    )
    with progress_display() as progress:
        wordlore.count(corpus, output=output, progress=progress, **keywords)
    print(f"Saved the counts to {output}", file=sys.stderr)


@commands.command()
def demo(
    output: Annotated[Path | None, Option("--output", "-o", help="[default: demo.lore, or an unused name]")] = None,
) -> None:
    """Train on the documentation that is already on this machine, and show the result."""
    import shlex
    import shutil

    from wordlore.demo import LIBRARIES

    with progress_display() as progress:
        result = wordlore.run_demo(output=output, progress=progress)
    vectors = result.vectors
    print(
        f"\nLearned {len(vectors):,} words from {vectors.record['tokens']:,} tokens of the documentation strings and "
        f"comments of\nPython, {', '.join(LIBRARIES.values())}. Saved them to {result.vectors_path}.\n"
    )
    print_table(["word", "nearest words"], ([word, ", ".join(nearest)] for word, nearest in result.neighbors.items()))
    # The README's command doesn't activate the environment, so `wordlore` may not be on the path.
    executable = shutil.which("wordlore")
    on_path = executable is not None and Path(executable).parent == Path(sys.executable).parent
    quote = shlex.quote if sys.platform != "win32" else lambda text: f'"{text}"' if " " in text else text
    command, file = "wordlore" if on_path else f"{quote(sys.executable)} -m wordlore", quote(str(result.vectors_path))
    print("\nNext, try:")
    for step in (
        f"similar {file} returns --part left",
        f"analogy {file} row rows column",
        f"explain {file} minimum maximum",
        "train YOUR_TEXT_OR_DIRECTORY -o mine.lore",
    ):
        print(f"  {command} {step}")
    print(f"\nTo explore the words on a map, open this page in a browser: {printable(str(result.page_path.resolve()))}")
