"""The `.lore` format, which stores all attributes of `Vectors`."""

from typing import Any

import numpy as np

from wordlore._io import container
from wordlore._io.container import Container, pack_strings
from wordlore._io.files import StrPath
from wordlore.formats.export import build_nonfinite_error
from wordlore.tokenizer import Tokenizer
from wordlore.vectors import Array, Part, SourceLicense, Vectors
from wordlore.vectors.algebra import make_csr
from wordlore.vectors.morphological_neighbors import MorphologicalNeighbors

CONTAINER_TYPE = "vectors"
_CSR_ARRAYS = ("data", "indices", "indptr")


def write_lore(vectors: Vectors, path: StrPath) -> None:
    arrays: dict[str, Array] = {
        "words": pack_strings(vectors.index_to_key),
        "aliases": pack_strings(list(vectors.aliases)),
        "alias_words": pack_strings(list(vectors.aliases.values())),
    }
    if vectors.counts is not None:
        arrays["counts"] = vectors.counts
    if vectors.morphological_neighbors is not None:
        arrays["lenders"] = vectors.morphological_neighbors.text
    for part_index, part in enumerate(vectors.parts.values()):
        values = part.matrix.data if part.is_sparse else part.matrix
        if not np.isfinite([values.min(initial=0), values.max(initial=0)]).all():
            raise build_nonfinite_error(vectors.index_to_key[int(np.isfinite(part.squared_norms).argmin())])
        if part.is_sparse:
            arrays |= {f"{part_index}/{name}": getattr(part.matrix, name) for name in _CSR_ARRAYS}
        else:
            arrays[f"{part_index}/dense"] = part.matrix
        if part.features is not None:
            arrays[f"{part_index}/features"] = pack_strings(part.features)
        if part.predicted is not None:
            arrays[f"{part_index}/predicted"] = part.predicted
        arrays |= {f"{part_index}/labels/{code}": pack_strings(names) for code, names in part.labels.items()}
    metadata = {
        "parts": [{"name": name, "width": part.dim, "labels": [*part.labels]} for name, part in vectors.parts.items()],
        "languages": vectors.languages,
        "prefixes": vectors.prefixes,
        "tokenizer": vectors.tokenizer and vectors.tokenizer.to_record(),
        "sources": [source._asdict() for source in vectors.sources],
        "record": vectors.record,
    }
    container.write_container(path, CONTAINER_TYPE, metadata, arrays)


def read_lore(path: StrPath, *, mapped: bool = False) -> Vectors:
    stored = Container(path, CONTAINER_TYPE, mapped=mapped)
    words = stored.read_strings("words")
    metadata = _migrate_version_1(stored.metadata) if stored.version == 1 else stored.metadata
    record = metadata["record"]
    if record.get("sources") == metadata["sources"]:
        # Files of 0.3.0 and earlier have a copy of the sources in the record.
        record = {key: value for key, value in record.items() if key != "sources"}
    return Vectors(
        words,
        {
            part["name"]: _read_part(stored, part_index, part, len(words))
            for part_index, part in enumerate(metadata["parts"])
        },
        counts=stored.read_array("counts") if "counts" in stored else None,
        languages=metadata.get("languages", ()),
        morphological_neighbors=MorphologicalNeighbors(stored.read_array("lenders").copy())
        if "lenders" in stored
        else None,
        aliases=dict(zip(stored.read_strings("aliases"), stored.read_strings("alias_words"), strict=True)),
        prefixes=metadata["prefixes"],
        tokenizer=metadata["tokenizer"] and Tokenizer.from_record(metadata["tokenizer"]),
        sources=[SourceLicense(*map(source.get, SourceLicense._fields)) for source in metadata["sources"]],
        record=record,
    )


def _migrate_version_1(metadata: dict[str, Any]) -> dict[str, Any]:
    """Migrate version 1, whose sources and tokenizer options were only in the record or in that of a fused input."""
    record = metadata["record"]
    run_options = _filter_dicts([item.get("options") for item in [record, *_filter_dicts(record.get("sides"))]])
    tokenizer = next((Tokenizer.from_options(run).to_record() for run in run_options if "tokenizer" in run), None)
    return metadata | {"prefixes": {}, "tokenizer": tokenizer, "sources": _filter_dicts(record.get("sources"))}


def _filter_dicts(values: object) -> list[dict[str, Any]]:
    """Return the dicts in the list `values`. A record is user-editable, so `values` may be anything."""
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []


def _read_part(stored: Container, part_index: int, metadata: dict[str, Any], row_count: int) -> Part:
    if f"{part_index}/dense" in stored:
        matrix = stored.read_array(f"{part_index}/dense")
    else:
        matrix = make_csr(
            tuple(stored.read_array(f"{part_index}/{name}") for name in _CSR_ARRAYS),
            shape=(row_count, metadata["width"]),
        )
    features, predicted = f"{part_index}/features", f"{part_index}/predicted"
    return Part(
        matrix,
        stored.read_strings(features) if features in stored else None,
        stored.read_array(predicted) if predicted in stored else None,
        {code: stored.read_strings(f"{part_index}/labels/{code}") for code in metadata.get("labels", ())},
    )
