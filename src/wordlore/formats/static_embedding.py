"""A directory that sentence-transformers loads as a `StaticEmbedding`. Writing it needs none of its libraries."""

import json
import logging
import struct
from itertools import count
from pathlib import Path
from typing import Any

from wordlore.formats.export import Export
from wordlore.tokenizer import CHARACTER_REPLACEMENTS
from wordlore.vectors.lookup import get_tokenizer

_log = logging.getLogger(__name__)
_ADDED_TOKEN_OPTIONS = {"single_word": True, "normalized": True, "lstrip": False, "rstrip": False, "special": False}


def write_static_embedding(export: Export, directory: Path) -> None:
    # Each phrase gets a second row, spelled with spaces, which the library matches before it splits a text.
    vectors = export.vectors
    phrases = {phrase: phrase.replace(" ", "_") for phrase in get_tokenizer(vectors).phrases}
    phrase_aliases = {phrase: word for phrase, word in phrases.items() if word in vectors.key_to_index}
    export = Export.from_vectors(vectors.replace(aliases=phrase_aliases | vectors.aliases), progress=export.progress)
    export.validate_words("A sentence-transformers tokenizer", "\0")
    ids = dict(zip(export.words, count()))
    unknown_token = next(name for name in ("[UNK]" + "_" * extra for extra in count()) if name not in ids)
    ids[unknown_token] = len(ids)
    size = 4 * export.dim * len(ids)
    tensor = {"embedding.weight": {"dtype": "F32", "shape": [len(ids), export.dim], "data_offsets": [0, size]}}
    header = json.dumps(tensor).encode()
    header += b" " * (-len(header) % 8)
    with (directory / "model.safetensors").open("wb") as stream:
        stream.write(struct.pack("<Q", len(header)) + header)
        for _, values in export.iter_blocks():
            stream.write(values.data)
        # The unknown token's row is zero, so it changes the norm of a text's vector but not its direction.
        stream.write(bytes(4 * export.dim))
    files = {
        "tokenizer.json": _build_tokenizer_config(ids, unknown_token, export),
        "modules.json": [{"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.models.StaticEmbedding"}],
        "config_sentence_transformers.json": {"prompts": {}, "similarity_fn_name": "cosine"},
    }
    for name, content in files.items():
        (directory / name).write_bytes(json.dumps(content, ensure_ascii=False).encode())


def _build_tokenizer_config(ids: dict[str, int], unknown_token: str, export: Export) -> dict[str, Any]:
    """Return a tokenizer.json that splits like the vectors' tokenizer, and lowercases if all words are lowercase."""
    tokenizer = get_tokenizer(export.vectors)
    normalizers: list[dict[str, Any]] = []
    if tokenizer.kind != "whitespace":
        normalizers = [_build_replace_normalizer(*pair) for pair in CHARACTER_REPLACEMENTS.items()] + [{"type": "NFKC"}]
    if all(word == word.lower() for word in export.words):
        # The library lowercases each character separately, and so misses the Greek final sigma.
        dotless = [_build_replace_normalizer("I", "ı")] * (tokenizer.normalize("I") == "ı")
        normalizers += [
            _build_replace_normalizer(r"(?<=\p{L})Σ(?!\p{L})", "ς"),
            _build_replace_normalizer("İ", "i"),
            *dotless,
            {"type": "Lowercase"},
        ]
    if any(len(tokenizer(word * 2)) > 1 for word in export.words[:100] if word.isalpha()):
        _log.warning("sentence-transformers can't segment text without spaces. Insert spaces between words first.")
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": ids[phrase], "content": phrase} | _ADDED_TOKEN_OPTIONS
            for phrase in tokenizer.phrases
            if phrase in ids
        ],
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"Regex": tokenizer.pattern},
            "behavior": "Removed",
            "invert": True,
        },
        "model": {"type": "WordLevel", "vocab": ids, "unk_token": unknown_token},
    }


def _build_replace_normalizer(pattern: str, content: str) -> dict[str, Any]:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}
