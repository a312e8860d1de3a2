"""The style, text escaping and saving that all plots have in common."""

import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from wordlore._io.files import StrPath, replace_atomically, validate_output_path
from wordlore.errors import InvalidValueError
from wordlore.naming import Param
from wordlore.validation import validate_parameters

_log = logging.getLogger(__name__)

_EXTENSIONS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
# The colorblind-safe palette of Okabe and Ito, followed by other colors that are dark enough for text.
_COLORS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#332288",
    "#882255",
    "#999933",
    "#555555",
)
_MISSING_GLYPH = r"Glyph \d+|Matplotlib currently does not support"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    # Labels are stored as text, so that they can be searched and edited.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


def get_color(index: int) -> str:
    return _COLORS[index % len(_COLORS)]


def escape_unprintable(text: str) -> str:
    """Return `text` with its control characters escaped, since fonts lack them and SVG forbids them."""
    return "".join(
        character if character.isprintable() or character in "\xa0\u200c\u200d" else repr(character)[1:-1]
        for character in text
    )


def validate_font(font: str | None) -> None:
    if font is not None and font.lower() not in map(str.lower, font_manager.get_font_names()):
        raise InvalidValueError(
            f"No font {font!r} is installed. Use a family name, such as 'Noto Sans CJK JP'.", parameter="font"
        )


@contextmanager
def open_figure(width: float, height: float, font: str | None) -> Iterator[tuple[Figure, Axes]]:
    """Yield a figure of `width` × `height` inches and its axes. It needs no display and doesn't use pyplot."""
    validate_font(font)
    family: dict[Any, Any] = {"font.family": [font, "DejaVu Sans"]} if font else {}
    with matplotlib.rc_context(_STYLE | family), warnings.catch_warnings():
        warnings.filterwarnings("ignore", _MISSING_GLYPH)
        figure = Figure((width, height), layout="constrained")
        FigureCanvasAgg(figure)
        yield figure, figure.add_subplot()


def add_legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    # Matplotlib omits a label that starts with an underscore, so the labels are set afterward.
    columns = max(1, int(11 * figure.get_figwidth()) // (max(map(len, names)) + 8))
    box = figure.legend(handles, ["-" * len(name) for name in names], loc="outside lower center", ncols=columns)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(escape_unprintable(name))


def validate_figure_path(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Raise `WordloreError` if `path` has no image extension, can't be written, or is one of `inputs`."""
    if Path(path).suffix.lower() not in _EXTENSIONS:
        raise InvalidValueError(
            f"{path}: the extension selects the image format. Use one of {', '.join(_EXTENSIONS)}.", parameter="path"
        )
    validate_output_path(path, inputs)


@validate_parameters
def save(figure: Figure, path: StrPath) -> None:
    """Write a figure to a file, atomically.

    Args:
        figure: The figure.
        path: The output file. Its extension selects the format: `.png`, `.svg`, `.pdf`, `.jpg` or `.jpeg`.

    Raises:
        InvalidValueError: If `path` has another extension.
        WordloreError: If `path` can't be written.
    """
    validate_figure_path(path)
    image_format = Path(path).suffix.lower()[1:]
    with (
        matplotlib.rc_context(_STYLE),
        warnings.catch_warnings(record=True) as caught,
        replace_atomically(path) as temporary,
    ):
        warnings.filterwarnings("always", _MISSING_GLYPH)
        figure.savefig(temporary, format=image_format, dpi=200)
    if image_format != "svg" and any(str(warning.message).startswith("Glyph") for warning in caught):
        _log.warning(f"The font lacks some characters. Set another with {Param('font')}, or save as .svg.")
