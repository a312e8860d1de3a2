"""SentiWS (Remus, Quasthoff and Heyer 2010): a word and its part of speech, a score, and the word's inflected forms."""

import polars as pl

from wordlore._io.files import StrPath
from wordlore.lexicon.sources.base import get_lexicon_name, iter_line_matches

LINE_PATTERN = r"([^\t|]+)\|[A-Z]+\t(-?\d*\.?\d+)\t?([^\t]*)"


def read_sentiws(path: StrPath, encoding: str = "utf-8", feature_name: str | None = None) -> pl.DataFrame:
    """Return a frame with one feature. An inflected form has its headword's score, unless it is a headword itself."""
    rows = list(iter_line_matches(path, encoding, LINE_PATTERN, "Wort|NN\t0.3\tWorte,Wortes"))
    scores = [(word, float(score)) for word, score, _ in rows]
    headwords = {"", *(word for word, _ in scores)}
    scores += [(form, float(score)) for _, score, forms in rows for form in forms.split(",") if form not in headwords]
    frame = pl.DataFrame(scores, ["word", "value"], orient="row")
    return frame.select("word", feature=pl.lit(feature_name or get_lexicon_name(path)), value="value")
