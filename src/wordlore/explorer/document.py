"""The HTML file: the page's source, and its data in compressed blocks. User text never appears in the markup."""

import base64
import hashlib
import html
import json
import zlib
from dataclasses import dataclass, field
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from wordlore._io.files import StrPath, open_atomic_writer
from wordlore._runtime.parallel import count_usable_cores, open_thread_pool
from wordlore.tokenizer import CHARACTER_REPLACEMENTS
from wordlore.types import Array
from wordlore.validation import validate_parameters

_SCRIPTS = (
    "data",
    "lookup",
    "space",
    "labels",
    "dots",
    "plot",
    "camera",
    "widgets",
    "word_view",
    "axes",
    "views",
    "app",
)


@dataclass(frozen=True)
class Page:
    """An explorer page. A notebook displays it inline.

    Attributes:
        html: The complete HTML document.
        word_counts: The number of words on the page for each set of vectors.
    """

    html: str = field(repr=False)
    word_counts: tuple[int, ...]

    @validate_parameters
    def save(self, path: StrPath) -> None:
        """Write the page to a file, atomically.

        Args:
            path: The output file. Browsers expect the extension `.html`.

        Raises:
            WordloreError: If `path` can't be written.
        """
        with open_atomic_writer(path) as stream:
            stream.write(self.html.encode())

    def _repr_html_(self) -> str:
        return (
            '<iframe title="wordlore explorer" sandbox="allow-scripts allow-forms allow-downloads" '
            f'style="width: 100%; height: 680px; border: 0" srcdoc="{html.escape(self.html)}"></iframe>'
        )


def render_html(contents: dict[str, Any]) -> str:
    """Return the page for `contents`, which has JSON values and arrays. Each array is a block, followed by the JSON."""
    blocks: list[Array | bytes] = []

    def extract_block(array: Array) -> dict[str, Any]:
        blocks.append(array)
        return {"$block": len(blocks) - 1, "type": array.dtype.name}

    text = json.dumps(contents, default=extract_block, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    # A lone surrogate can't be encoded as UTF-8, so it becomes a JSON escape.
    blocks.append(text.encode(errors="backslashreplace"))
    with open_thread_pool(count_usable_cores()) as pool:
        encoded = list(pool.map(_encode_block, blocks))
    constants = f"const CHARACTER_REPLACEMENTS = {json.dumps(CHARACTER_REPLACEMENTS)};"
    script = "\n".join([constants, *(_read_page_source(f"{name}.js") for name in _SCRIPTS)])
    return Template(_read_page_source("page.html")).substitute(
        style=_read_page_source("page.css"),
        blocks="\n".join(f'<script type="application/octet-stream">{block}</script>' for block in encoded),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _encode_block(data: Array | bytes) -> str:
    """Return `data` compressed and in Base64. An array is split into byte planes first, which compress better."""
    strategy = zlib.Z_DEFAULT_STRATEGY
    if isinstance(data, np.ndarray):
        # Vectors have few repeated sequences, and searching for them would take most of the time.
        strategy = zlib.Z_RLE
        little_endian = data.astype(data.dtype.newbyteorder("<"), order="C", copy=False)
        data = little_endian.reshape(-1, 1).view(np.uint8).T.tobytes()
    compressor = zlib.compressobj(strategy=strategy)
    return base64.b64encode(compressor.compress(data) + compressor.flush()).decode()


def _read_page_source(name: str) -> str:
    return (files("wordlore.explorer") / "page" / name).read_text(encoding="utf-8")
