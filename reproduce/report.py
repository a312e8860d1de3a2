"""The cache options and the Markdown report that both commands have in common."""

import sys
from pathlib import Path

import wordlore
from reproduce.run_cache import RunCache
from reproduce.verdicts import NOT_RUN
from wordlore import resources


def format_table(header, rows):
    """Return `header` and `rows` as a Markdown table."""
    lines = [[str(cell).replace("|", "\\|") for cell in row] for row in (header, *rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in (lines[0], ["---"] * len(header), *lines[1:]))


def format_score(result):
    return NOT_RUN if result is None else "n/a" if result["score"] is None else f"{result['score']:.1f}"


def validate_file_argument(text):
    """Return `text` as a `Path`. Exit if it is not a file, before any long run starts."""
    if not Path(text).is_file():
        sys.exit(f"Error: {text} is not a file. Check its name; a corpus must be one file.")
    return Path(text)


def run_command(parser, name, build_sections, arguments=None):
    """Parse `arguments`, run the experiments, and write and print the report.

    `build_sections(options, cache)` returns the text and the claims of each section, by title.
    """
    default_directory = resources.cache_folder() / "reproduce" / name
    parser.add_argument(
        "--folder",
        dest="output_directory",
        type=Path,
        default=default_directory,
        help="the directory for the finished runs and the report",
    )
    parser.add_argument("--cached", action="store_true", help="report the finished runs, and start none")
    options = parser.parse_args(arguments)
    try:
        # Another version may give other vectors.
        cache = RunCache(options.output_directory / f"runs-{wordlore.__version__}", allow_new_runs=not options.cached)
        sections = build_sections(options, cache)
        verdicts = format_table(
            ["Claim", "Verdict", "Evidence"], [row for _, claims in sections.values() for row in claims]
        )
        bodies = {"Verdicts": verdicts} | {title: body for title, (body, _) in sections.items()}
        text = "\n".join(f"## {title}\n\n{body}\n" for title, body in bodies.items())
        (options.output_directory / "report.md").write_text(text, encoding="utf-8")
    except (wordlore.WordloreError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit("\nStopped. The same command resumes from the finished runs, and --cached reports them.")
    sys.stdout.reconfigure(errors="replace")
    print(text)
    print(f"The report is in {options.output_directory}.", file=sys.stderr)
