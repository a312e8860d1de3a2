"""The examples of each page run as they are printed, in order, on a little real data."""

import bz2
import json
import re
import shlex
import subprocess
import zipfile
from functools import cache
from itertools import islice
from pathlib import Path

import polars as pl
import pytest

import wordlore
from wordlore.lexicon import build

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# Examples that need other programs, other machines or a download. Each has tests of its own.
EXTERNAL = re.compile(r"^(pip|python3?|pytest|ray|tensorboard) |cuda|--cluster|data fetch (glove|faruqui)")
MENTIONED = "king queen violin france paris japan whale light wolfhound dog wolf happy"


def iter_examples(page):
    """Yield the language, code and expected output of each Python block and each shell command of `page`."""
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield from [[language, text, ""]] * (not EXTERNAL.search(text))
        elif language in ("sh", "console"):
            steps = re.split(r"(?m)^\$ " if language == "console" else r"\n", text.replace("\\\n", ""))
            for command, _, output in (step.partition("\n") for step in steps):
                if command and not EXTERNAL.search(command):
                    yield ["shell", command, output]


EXAMPLES = {page.name: list(iter_examples(page)) for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
RELEASED_EXAMPLES = json.loads((ROOT / "tests/stored/release-0.3.0/manual_examples.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def build_cached_lexicon():
    """A lexicon builder that builds each lexicon once, and keeps only its most familiar words, which fuse quickly."""
    lexicons, build_lexicon = {}, build.build_from_options
    required_words = {*MENTIONED.split(), "fr:chien", "de:wolf"}

    def build_once(options, *arguments):
        if repr(options) not in lexicons:
            vectors = build_lexicon(options, *arguments)
            # Languages follow one another, and each needs some words.
            step = 40 if len(vectors.languages) > 1 else len(vectors)
            lexicons[repr(options)] = vectors.take(
                [row for row, word in enumerate(vectors) if row < 10_000 or row % step == 0 or word in required_words]
            )
        return lexicons[repr(options)]

    return build_once


@pytest.fixture
def file_writers(data_directory, build_cached_lexicon, tmp_path, monkeypatch):
    """For each file name in the manual, a function that writes a small version of that file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(build, "build_from_options", build_cached_lexicon)

    def write_text_file(path):
        with bz2.open(data_directory / "enwiki-2015/AA.txt.bz2", "rt", encoding="utf-8") as lines:
            # Each line has its own number, since a passage that repeats counts once.
            mentions = (f"{MENTIONED} {number}\n" for number in range(20))
            path.write_text("".join([*islice(lines, 600), *mentions]), encoding="utf-8")

    def write_directory(path):
        path.mkdir()
        write_text_file(path / "first.txt")

    @cache
    def load_glove():
        return wordlore.load(data_directory / "glove-6b-50d/glove.6B.50d.top100k.txt.gz", limit=40_000)

    def write_zipped_vectors(path):
        load_glove().save("member.txt")
        with zipfile.ZipFile(path, "w") as archive:
            archive.write("member.txt", "glove.6B.50d.txt")

    def write_speeches(path):
        table = pl.read_csv(data_directory / "sotu/sotu.csv.gz").filter(pl.col("year") >= 1945)
        table.with_columns(pl.col("text").str.head(8000), speaker="president").write_csv(path)

    def write_novels(path):
        with zipfile.ZipFile(data_directory / "eltec-fra/novels.zip") as archive:
            archive.extractall(path, ["FRA00101_Adam.txt", "FRA00801_Dash.txt"])

    def write_norms(path):
        table = pl.read_csv(data_directory / "warriner/ratings.csv.gz", infer_schema=False).gather_every(30)
        table.select(word="Word", valence="V.Mean.Sum").write_csv(path)

    def write_tickets(path):
        table = pl.read_csv(data_directory / "banking77/train.csv").rename({"category": "label"})
        table.filter(pl.col("label").str.contains("(?i)refund|declined")).write_csv(path)

    primes = pl.DataFrame({"item": [1, 2], "prime": ["DOG", "KING"], "target": ["wolf", "qeen"], "rt": [512, 640]})
    return {
        "speeches.csv": write_speeches,
        "novels/": write_novels,
        "norms.csv": write_norms,
        "tickets.csv": write_tickets,
        "primes.xlsx": primes.write_excel,
        **dict.fromkeys(["wiki.txt", "corpus.txt", "1950s.txt", "2010s.txt"], write_text_file),
        **dict.fromkeys(["books/", "more-books/", "reports/", "wiki/"], write_directory),
        **dict.fromkeys(["glove.lore", "b.txt", "glove.6B.50d.txt"], lambda path: load_glove().save(path)),
        **dict.fromkeys(
            ["a.lore", "corpus.lore"], lambda path: (write_text_file(Path("t")), wordlore.train("t", output=path))
        ),
        **dict.fromkeys(["lexicon.lore", "enriched.lore"], lambda path: wordlore.build_lexicon().save(path)),
        "glove.6B.zip": write_zipped_vectors,
        "ratings.csv": lambda path: path.write_text("the,a,3\nking,queen,2\ndog,paris,1\n"),
    }


@pytest.fixture
def run_examples(file_writers, cli, monkeypatch):
    # Taggers would train for a minute.
    monkeypatch.setattr("wordlore.evaluation.tagging.task._MAX_EPOCHS", 1)
    monkeypatch.setattr("logging.basicConfig", lambda **_: None)

    def run_page(page_name, examples):
        for extra in ("matplotlib", "pandas", *["torch"] * (page_name != "jobs.md")):
            pytest.importorskip(extra)
        namespace = {"wordlore": wordlore}
        for language, code, output in examples:
            for name, write_file in file_writers.items():
                if re.search(rf"""(?<!-o)[ "]{re.escape(name)}""", code) and not Path(name).exists():
                    write_file(Path(name))
            if language == "python":
                exec(code, namespace)
            elif not code.startswith("wordlore "):
                subprocess.run(["sh", "-c", code], check=True)
            else:
                command, _, target = code.partition(" > ")
                outcome = cli(*shlex.split(command, comments=True)[1:])
                assert outcome.code == 0, f"{code}\n{outcome.err}"
                if target:
                    Path(target).write_text(outcome.out, encoding="utf-8")
                # The README's output is from a far larger corpus, so only its column names can agree.
                expected = output.split()[: 2 if page_name == "README.md" else None]
                assert outcome.out.split()[: len(expected)] == expected

    return run_page


@pytest.mark.parametrize("page_name", [name for name, examples in EXAMPLES.items() if examples])
def test_every_example_runs(page_name, run_examples):
    run_examples(page_name, EXAMPLES[page_name])


@pytest.mark.parametrize(
    "page_name", [name for name, examples in RELEASED_EXAMPLES.items() if examples != EXAMPLES.get(name)]
)
def test_released_examples_that_the_manual_has_changed_still_run(page_name, run_examples):
    # gensim has no build for this Python, so the lines that call it are removed.
    examples = RELEASED_EXAMPLES[page_name]
    run_examples(
        page_name, [(language, re.sub(r".*_gensim\(.*", "", code), output) for language, code, output in examples]
    )
