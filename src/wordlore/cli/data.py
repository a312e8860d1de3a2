"""`wordlore data list` and `wordlore data fetch`."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from wordlore.cli.display import print_json, print_table, progress_display
from wordlore.cli.shared import Json
from wordlore.errors import WordloreError
from wordlore.formatting import format_size

if TYPE_CHECKING:
    from wordlore.resources import Download, Resource

commands = typer.Typer()
_data_commands = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
commands.add_typer(_data_commands, name="data", help="List or download lexicons, benchmarks and ready-made vectors.")


@_data_commands.command("list")
def list_resources(
    names: Annotated[list[str] | None, typer.Argument(help="Show the URLs and checksums of these resources.")] = None,
    as_json: Json = False,
) -> None:
    """Show each resource with its size, terms and origin, and whether it is on this computer."""
    from wordlore.resources import cache_folder, catalogue, get_availability, get_resource

    selected_resources = [get_resource(name) for name in names or catalogue()]
    if as_json:
        print_json([asdict(resource) | {"on_disk": get_availability(resource.name)} for resource in selected_resources])
    elif names:
        for resource in selected_resources:
            _print_resource(resource)
    else:
        rows = (
            [
                resource.name,
                resource.kind,
                get_availability(resource.name),
                _format_download_size(*resource.downloads),
                resource.made_by,
                resource.terms,
            ]
            for resource in selected_resources
        )
        print_table(["name", "kind", "on disk", "download", "made by", "terms"], rows, right_aligned=[3])
        print(f"\nDownloads go to {cache_folder()}. URLs and checksums: wordlore data list NAME", file=sys.stderr)


@_data_commands.command("fetch")
def fetch_resources(
    names: Annotated[list[str], typer.Argument(help="Resources, or single files as NAME/FILE.")],
    accept_terms: Annotated[bool, typer.Option("--accept-terms", help="Accept the terms of restricted data.")] = False,
) -> None:
    """Download what is not yet on this computer, and print the path of each file."""
    from wordlore import resources

    restrictions = [restriction for name in names for restriction in resources.list_pending_licenses(name)]
    if restrictions and not accept_terms and sys.stdin.isatty():
        print("These files are restricted:", *restrictions, sep="\n  ", file=sys.stderr)
        if not typer.confirm("Do you accept these terms?", err=True):
            raise WordloreError("The terms were not accepted, so nothing was downloaded.")
        accept_terms = True
    for name in names:
        with progress_display() as progress:
            paths = resources.fetch(name, accept_terms=accept_terms, progress=progress)
        print(*paths, sep="\n")


def _format_download_size(*downloads: "Download") -> str:
    size = sum(download.size or 0 for download in downloads)
    if not size:
        return "unknown"
    is_exact = all(download.size and download.sha256 for download in downloads)
    return ("" if is_exact else "about ") + format_size(size)


def _print_resource(resource: "Resource") -> None:
    from wordlore.resources import find_local_file

    print(f"{resource.name}: {resource.what}\nMade by: {resource.made_by}\nTerms: {resource.terms}\n")
    for download in resource.downloads:
        print(f"{download.file} ({_format_download_size(download)})")
        print(f"  from: {download.url or f'{download.page} (manual download)'}")
        for mirror in download.mirrors:
            print(f"  or from: {mirror}")
        if download.terms:
            print(f"  terms: {download.terms}")
        print(f"  sha256: {download.sha256 or 'not pinned'}")
        if download.restricted:
            print(f"  restricted: {download.restricted}")
        for file in download.files:
            checksum_text = f" (sha256 {download.members[file]})" if download.members.get(file) else ""
            print(f"  {file}{checksum_text}: {find_local_file(resource.name, file) or 'not on disk'}")
    print()
