"""Readers of labeled sentences: the Stanford Sentiment Treebank, tables, and `label text` lines."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wordlore._io.archives import add_corruption_hint, iter_members
from wordlore._io.files import StrPath
from wordlore._io.tables import Column, Schema, normalize_label, read_table
from wordlore.errors import WordloreError
from wordlore.evaluation.evaluation_options import EvaluationOptions
from wordlore.evaluation.splits import Splits
from wordlore.naming import Param
from wordlore.tokenizer import tokenize

_LEAF_PATTERN = re.compile(r"\(\d ([^()]+)\)")
_POLARITY = {"0": "negative", "1": "negative", "3": "positive", "4": "positive"}
_BRACKETS = {"-lrb-": "(", "-rrb-": ")"}
_TEXT_PATTERN = "text|sentence|review|tweet|comment|document|content|message|phrase"
_LABEL_PATTERNS = ("label", "class|category|sentiment|polarity|target|topic|tag")
_SENTENCE_SCHEMA = Schema(
    "labeled sentences",
    (
        Column("text", "text", (_TEXT_PATTERN,), "text_column"),
        Column("label", "label", _LABEL_PATTERNS, "label_column"),
    ),
    comment=None,
)
_MAX_LABELS = 1000


class LabeledSentence(NamedTuple):
    """`text` is None if the dataset is pretokenized. Otherwise `words` is for vectors without a tokenizer."""

    words: tuple[str, ...]
    label: str
    text: str | None = None


def read_treebank(path: StrPath) -> Splits[LabeledSentence]:
    """Read the standard binary task: full sentences in lower case, excluding the neutral ones."""
    names = [f"trees/{split}.txt" for split in Splits._fields]
    with add_corruption_hint():
        contents = {member.name: member.read() for member in iter_members(Path(path)) if member.name in names}
    try:
        texts = [contents[name].decode("utf-8") for name in names]
    except (KeyError, UnicodeError) as error:
        raise WordloreError(f"{path} is not the sentiment treebank ({error}). Download it again.") from error

    def parse_tree(tree: str) -> LabeledSentence:
        leaves = _LEAF_PATTERN.findall(tree.lower().replace("\\", ""))
        return LabeledSentence(tuple(_BRACKETS.get(leaf, leaf) for leaf in leaves), _POLARITY[tree[1]])

    return Splits(*([parse_tree(tree) for tree in text.split("\n") if tree[1:2] in _POLARITY] for text in texts))


def read_labeled_sentences(paths: Sequence[StrPath], options: EvaluationOptions) -> list[list[LabeledSentence]]:
    """Read the files of one task. Labels that differ only in case are merged under their first spelling."""
    token_features: dict[str, str] = {}
    files: list[list[LabeledSentence]] = []
    for path in paths:
        rows = [
            (text, token_features.setdefault(normalize_label(label), label))
            for text, label in _read_rows(path, options)
        ]
        files.append(
            [LabeledSentence(tuple(tokenize(text, keep_punctuation=True)), label, text) for text, label in rows]
        )
        if not {label for _, label in rows} & {sentence.label for sentence in files[0]}:
            raise WordloreError(f"{path} has no label in common with {paths[0]}. Use the same labels in both.")
    counts = Counter(sentence.label for sentence in files[0])
    if sum(count > 2 for count in counts.values()) < 2 or len(counts) > min(_MAX_LABELS, len(files[0]) // 2):
        raise WordloreError(
            f"{paths[0]} has {len(counts):,} distinct labels for {len(files[0]):,} sentences, such as "
            f"{next(iter(counts))[:40]!r}. A classifier needs from 2 to {_MAX_LABELS:,} labels with several "
            f"sentences each. Select the label column with {Param('label_column')}.",
            parameter="label_column",
        )
    return files


def _read_rows(path: StrPath, options: EvaluationOptions) -> list[tuple[str, str]]:
    selected = {"text": options.text_column, "label": options.label_column}
    frame = read_table(path, _SENTENCE_SCHEMA, columns=selected, header=options.header, encoding=options.encoding).frame
    return list(zip(frame["text"], frame["label"].str.strip_prefix("__label__"), strict=True))
