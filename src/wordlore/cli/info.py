"""The `info` command."""

from pathlib import Path
from typing import Annotated

import typer

from wordlore.cli.display import print_json, print_table, progress_display
from wordlore.cli.shared import Encoding, Json

commands = typer.Typer()


@commands.command("info")
def show_file_info(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A vector file in any format, or a counts file.")],
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Show what a file contains and how it was created."""
    from wordlore.formats.file_info import describe_file

    with progress_display() as progress:
        file_info = describe_file(path, encoding=encoding, progress=progress)
    if as_json:
        print_json(file_info.to_dict())
    else:
        print_table([], file_info.format_rows())
