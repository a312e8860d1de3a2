"""A directory for TensorBoard's embedding projector. Its two tables also load at projector.tensorflow.org."""

from pathlib import Path

from wordlore.formats.export import Export
from wordlore.formats.text_output import write_rows

_CONFIG = """\
embeddings {
  tensor_name: "words"
  tensor_path: "tensors.tsv"
  metadata_path: "metadata.tsv"
}
"""


def write_projector(export: Export, directory: Path) -> None:
    export.validate_words("The projector", "\t\n\r")
    # The projector skips blank lines, which would shift all later labels.
    export.reject_words("The projector", lambda word: not word.replace("\ufeff", "").strip())
    with (directory / "tensors.tsv").open("wb") as stream:
        write_rows(stream, ((None, values) for _, values in export.iter_blocks()), "\t")
    # A header is expected exactly when there are several columns.
    labels = export.words
    if export.counts is not None:
        labels = ["word\tcount", *map("{}\t{}".format, export.words, export.counts.tolist())]
    (directory / "metadata.tsv").write_bytes("\n".join([*labels, ""]).encode())
    (directory / "projector_config.pbtxt").write_bytes(_CONFIG.encode())
