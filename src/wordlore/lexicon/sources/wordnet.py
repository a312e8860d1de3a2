"""WordNet (Miller 1995), read from its database files: in NLTK's zip, a directory, or Debian's wordnet-base."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from wordlore._io.files import StrPath
from wordlore.errors import WordloreError
from wordlore.lexicon.sources.base import Lexicon, add_features, build_parse_error, iter_source_files

_POS_FILE_NAMES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_REQUIRED_FILES = [name for pos in _POS_FILE_NAMES.values() for name in (f"data.{pos}", f"index.{pos}", f"{pos}.exc")]
_COUNTS_FILE = "cntlist.rev"
_KEY_TYPES = {"n": 1, "v": 2, "a": 3, "r": 4, "s": 5}
_ADJECTIVE_MARKER = r"\((?:a|p|ip)\)"

# The lexicographer files by number. Not every distribution has the file that lists them.
_NOUN_CATEGORIES = (
    "Tops act animal artifact attribute body cognition communication event feeling food group location motive object "
    "person phenomenon plant possession process quantity relation shape state substance time"
)
_VERB_CATEGORIES = (
    "body change cognition communication competition consumption contact creation emotion motion perception "
    "possession social stative weather"
)
CATEGORIES = ["adj.all", "adj.pert", "adv.all", *(f"noun.{name}" for name in _NOUN_CATEGORIES.split())]
CATEGORIES += [*(f"verb.{name}" for name in _VERB_CATEGORIES.split()), "adj.ppl"]


@dataclass(frozen=True, eq=False)
class WordNet:
    """The database as tables. A synset's id is its row index in `synsets`.

    - `synsets`: `name`, `offset` (`02084071-n`), `pos`, `category` (an index into `CATEGORIES`) and `gloss`. `pos` is
      n, v, a, r, or s for an adjective that is a satellite of another.
    - `lemmas`: `synset`, `lemma` in its original case, and `lexical_id`.
    - `pointers`: `symbol`, the `source` and `target` synsets, and `target_lemma`, which counts the target's lemmas from
      1 and is 0 for a pointer between whole synsets.
    - `senses`: `word`, `pos` (never s), `synset`, `rank` (1 for the word's most frequent sense), and the `count` of
      its tagged occurrences in a corpus. The senses of one (word, pos) are consecutive.
    - `irregular_forms`: `form`, `word` and `pos`.
    """

    synsets: pl.DataFrame
    lemmas: pl.DataFrame
    pointers: pl.DataFrame
    senses: pl.DataFrame
    irregular_forms: pl.DataFrame

    def get_pointers(self, *symbols: str) -> pl.DataFrame:
        return self.pointers.filter(pl.col("symbol").is_in(symbols))

    @cached_property
    def identifiers(self) -> pl.DataFrame:
        """The `synset` id for each `name`: an offset (`02084071-n`), or a number in the Collaborative Interlingual
        Index (`i46360`), which counts release 3.0's adjectives, adverbs, verbs and nouns in that order."""
        synsets = self.synsets.select("offset").with_row_index("synset")
        synsets = synsets.sort(pl.col("offset").str.tail(1).cast(pl.Enum(list("arvn"))), "offset")
        names = (pl.col("offset"), pl.format("i{}", "number"))
        return pl.concat([synsets.with_row_index("number", 1).select("synset", name=name) for name in names])


class _DatabaseLines:
    """The lines of some database files, split into space-separated fields.

    `table` has each line's `row` index, `file`, `line` number, `pos`, `gloss` (the text after `|`), and the `start` and
    `end` of its fields in one flat column.
    """

    def __init__(self, files: dict[str, pl.DataFrame], pattern: str) -> None:
        names = {pattern.format(name): pos for pos, name in _POS_FILE_NAMES.items()}
        lines = pl.concat([files.pop(name).with_columns(pos=pl.lit(pos)) for name, pos in names.items()])
        text = pl.col("text").str.replace_all(_ADJECTIVE_MARKER, "").str.strip_chars()
        fields = lines.lazy().select(text.str.replace_all(r"\t\s*| \s+", " ").str.split(" ")).collect().to_series()
        self._fields = fields.explode()
        lengths = fields.list.len().cast(pl.Int64)
        self.table = lines.drop("text").with_columns(start=lengths.cum_sum() - lengths, end=lengths.cum_sum())
        self.table = self.table.with_row_index("row")

    def get_field(self, index: pl.Expr | int) -> pl.Expr:
        """Return an expression for the field at `index` of each line, which is null if the line has no such field."""
        position = pl.col("start") + index
        return pl.lit(self._fields).gather(pl.when(position.is_between("start", "end", "left")).then(position))

    def get_integer(self, index: pl.Expr | int, base: int = 10) -> pl.Expr:
        return self.get_field(index).str.to_integer(base=base, strict=False)

    def repeat_lines(self, first: pl.Expr | int, count: pl.Expr, step: int = 1) -> pl.DataFrame:
        """Return `count` rows for each line, whose `index` runs from the field `first` in increments of `step`."""
        end = pl.min_horizontal(first + step * count, pl.col("end") - pl.col("start") + step)
        lines = self.table.select("row", "start", "end", "pos", index=pl.int_ranges(first, end, step))
        return lines.explode("index").drop_nulls("index")

    def validate_rows(self, problem: str, *tables: pl.DataFrame) -> None:
        """Raise `WordloreError` for the first line whose `row` has a null value in one of `tables`."""
        invalid = pl.concat([table.filter(pl.any_horizontal(pl.all().is_null()))["row"] for table in tables])
        if len(invalid):
            line = self.table.row(invalid.sort()[0], named=True)
            raise build_parse_error(line["file"], line["line"], problem.format(_POS_FILE_NAMES[line["pos"]]))


def read_wordnet(path: StrPath) -> WordNet:
    """Parse the database in the zip or directory `path`. Raise `WordloreError` for a missing or malformed file."""
    selected = iter_source_files(path, lambda file: file.name in (*_REQUIRED_FILES, _COUNTS_FILE))
    files = {Path(name).name: _split_lines(name, content) for name, content in selected}
    if missing := [name for name in _REQUIRED_FILES if name not in files]:
        raise WordloreError(f"{path} has no {missing[0]}. Pass WordNet's zip, or the directory with data.noun.")
    offsets = pl.concat(
        [files[f"data.{name}"]["text"].str.head(8) + f"-{pos}" for pos, name in _POS_FILE_NAMES.items()]
    )
    senses = _parse_senses(_DatabaseLines(files, "index.{}"), offsets)
    synsets, lemmas, pointers = _parse_synsets(_DatabaseLines(files, "data.{}"), offsets, senses)
    exceptions = _DatabaseLines(files, "{}.exc")
    irregular_forms = exceptions.repeat_lines(1, pl.col("end") - pl.col("start") - 1).select(
        form=exceptions.get_field(0), word=exceptions.get_field(pl.col("index")), pos="pos"
    )
    if _COUNTS_FILE in files:
        counts = _match_counts(_parse_counts(files[_COUNTS_FILE]), synsets, lemmas, pointers)
        senses = senses.join(counts, ["word", "synset"], "left", maintain_order="left").fill_null(0)
    else:
        senses = senses.with_columns(count=pl.lit(0, pl.Int64))
    return WordNet(synsets, lemmas, pointers, senses, irregular_forms)


def _split_lines(name: str, content: bytes) -> pl.DataFrame:
    utf8 = content if content.isascii() else content.decode("utf-8", "replace").encode()
    lines = pl.scan_lines(utf8, name="text", row_index_name="line", row_index_offset=1)
    # The license at the top of each file is indented.
    lines = lines.filter(pl.col("text").str.contains(r"^\S"))
    columns = pl.col("text").str.splitn("|", 2).struct.rename_fields(["text", "gloss"])
    return lines.select("line", columns, file=pl.lit(name)).unnest("text").collect()


def _find_synset(offset: pl.Expr, pos: pl.Expr, offsets: pl.Series) -> pl.Expr:
    """Return the index in `offsets` of each (offset, pos), or null."""
    ids = pl.int_range(len(offsets), dtype=pl.UInt32, eager=True).filter(offsets.is_last_distinct())
    return (offset + "-" + pos).replace_strict(offsets.gather(ids), ids, default=None)


def _parse_senses(lines: _DatabaseLines, offsets: pl.Series) -> pl.DataFrame:
    count = lines.get_integer(2)
    first = pl.col("end") - pl.col("start") - count
    lines.table = lines.table.with_columns(first=pl.when(count > 0, first > 0).then(first))
    senses = lines.repeat_lines(pl.col("first"), count).select(
        "row",
        word=lines.get_field(0),
        pos="pos",
        synset=_find_synset(lines.get_field(pl.col("index")), pl.col("pos"), offsets),
        rank=pl.col("index") - pl.lit(lines.table["first"]).gather("row") + 1,
    )
    lines.validate_rows("this is not a word and its synsets in data.{}", lines.table.select("row", "first"), senses)
    return senses.drop("row")


def _parse_synsets(
    lines: _DatabaseLines, offsets: pl.Series, senses: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Return the tables `synsets`, `lemmas` and `pointers`."""
    index, category = pl.col("index"), lines.get_integer(1)
    lemma_count, pointer_count = pl.col("lemma_count"), pl.col("pointer_count")
    lines.table = lines.table.with_columns(lemma_count=lines.get_integer(3, 16))
    lines.table = lines.table.with_columns(pointer_count=lines.get_integer(4 + 2 * lemma_count))
    lemmas = lines.repeat_lines(4, lemma_count, 2).select(
        "row", lemma=lines.get_field(index), lexical_id=lines.get_integer(index + 1, 16)
    )
    pointers = lines.repeat_lines(5 + 2 * lemma_count, pointer_count, 4).select(
        "row",
        symbol=lines.get_field(index).cast(pl.Categorical),
        target=_find_synset(lines.get_field(index + 1), lines.get_field(index + 2).replace("s", "a"), offsets),
        target_lemma=lines.get_integer(index + 3, 16) % 256,
    )
    synsets = lines.table.select(
        "row",
        pointer_count,
        pl.col("gloss").fill_null("").str.strip_chars(),
        word=lines.get_field(4).str.to_lowercase(),
        pos=lines.get_field(2),
        category=pl.when(category.is_between(0, len(CATEGORIES) - 1)).then(category),
    )
    ranks = senses.select("word", "rank", row="synset").unique(["word", "row"], keep="first")
    synsets = synsets.join(ranks, ["word", "row"], "left", maintain_order="left")
    lines.validate_rows("this is not a synset that WordNet's other files list", synsets, lemmas, pointers)
    name = pl.format("{}.{}.{}", "word", "pos", _format_two_digits("rank"))
    return (
        synsets.select("pos", "category", "gloss", name=name, offset=offsets),
        lemmas.rename({"row": "synset"}),
        pointers.rename({"row": "source"}),
    )


def _format_two_digits(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String).str.zfill(2)


def _parse_counts(lines: pl.DataFrame) -> pl.DataFrame:
    """Return the `count` of each sense `key`."""
    fields = pl.col("text").str.replace_all(_ADJECTIVE_MARKER, "").str.extract_all(r"\S+")
    count = fields.list.get(2, null_on_oob=True).cast(pl.UInt32, strict=False).cast(pl.Int64)
    counts = lines.with_columns(key=fields.list.first(), count=pl.when(fields.list.len() == 3).then(count))
    if len(invalid := counts.filter(pl.col("count").is_null())):
        raise build_parse_error(
            invalid["file"][0], invalid["line"][0], "this is not a sense key, a sense number and a count"
        )
    return counts.select("key", "count").unique("key", keep="last").filter(pl.col("count") > 0)


def _match_counts(
    counts: pl.DataFrame, synsets: pl.DataFrame, lemmas: pl.DataFrame, pointers: pl.DataFrame
) -> pl.DataFrame:
    """Return the `count` of each (word, synset), matched by sense key. The file's sense numbers are outdated."""
    word, lexical_id = pl.col("lemma").str.to_lowercase(), _format_two_digits("lexical_id")
    tagged_words = counts["key"].str.splitn("%", 2).struct[0]
    # A satellite's key ends with the first lemma of its head synset.
    heads = pointers.lazy().filter(pl.col("symbol") == "&").unique("source", keep="last")
    heads = heads.join(lemmas.lazy().unique("synset", keep="first"), left_on="target", right_on="synset")
    key = pl.format(
        "{}%{}:{}:{}:{}",
        "word",
        pl.col("pos").replace_strict(_KEY_TYPES, default=None),
        _format_two_digits("category"),
        lexical_id,
        pl.when(pl.col("pos") == "s").then("head").fill_null(":"),
    )
    return (
        lemmas.lazy()
        .with_columns(word=word)
        .filter(pl.col("word").is_in(tagged_words.implode()))
        .with_columns(pl.lit(synsets[name]).gather("synset") for name in ("pos", "category"))
        .join(heads.select(synset="source", head=word + ":" + lexical_id), "synset", "left", maintain_order="left")
        .select("word", "synset", key=key)
        .join(counts.lazy(), "key", maintain_order="left")
        .unique(["word", "synset"], keep="last")
        .drop("key")
        .collect()
    )


def extract_features(wordnet: WordNet) -> Lexicon:
    """Return the paper's features: a word's synsets, hypernyms, hyponyms, holonyms, antonyms and pertainyms."""
    names, pos = wordnet.synsets["name"].to_list(), wordnet.synsets["pos"].replace("s", "a").to_list()
    lemmas = wordnet.lemmas["lemma"].str.to_lowercase().to_list()
    first_lemmas = wordnet.lemmas["synset"].search_sorted(pl.int_range(len(names), eager=True)).to_list()
    related = defaultdict(list)
    for prefix, symbols in {"Hyper": ["@"], "Hypo": ["~"], "Holo": ["#m", "#p", "#s"]}.items():
        for source, target in wordnet.get_pointers(*symbols).select("source", "target").rows():
            related[source].append(f"{prefix}.{names[target]}")
    for prefix, symbol in {"Anto": "!", "Pertain": "\\"}.items():
        for source, target, number in wordnet.get_pointers(symbol).select("source", "target", "target_lemma").rows():
            related[source].append(f"{prefix}.{lemmas[first_lemmas[target] + max(number - 1, 0)]}.{pos[source]}")
    lexicon: Lexicon = {}
    for word, synset in wordnet.senses.select("word", "synset").iter_rows():
        add_features(lexicon, word, f"Synset.{names[synset]}", *related[synset])
    return lexicon
