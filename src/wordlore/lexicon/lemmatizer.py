"""Exports the inflected forms in simplemma's dictionaries.

Decoding a dictionary takes seconds of pure Python, so a worker process does it while WordNet is being read.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from wordlore._runtime.processes import open_process_pool
from wordlore.errors import WordloreError

_SIMPLEMMA_CODES = {"bs": "hbs", "hr": "hbs", "sr": "hbs"}


@contextmanager
def open_inflection_tables(languages: Sequence[str]) -> Iterator[Callable[[str], Path | None]]:
    """Yield a function that waits for a language's file of `form<tab>lemma` lines, and returns its path or None."""
    if not languages:
        yield lambda _: None
        return
    with TemporaryDirectory() as directory, open_process_pool(1) as pool:
        futures = {language: pool.submit(_write_table, directory, language) for language in languages}

        def wait_for_table(language: str) -> Path | None:
            try:
                return futures[language].result()
            except Exception as error:
                raise WordloreError(f"The lemmatizer failed ({error}). Run: pip install --upgrade simplemma") from error

        yield wait_for_table


def _write_table(directory: str, language: str) -> Path | None:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES, DefaultDictionaryFactory

    if (code := _SIMPLEMMA_CODES.get(language, language)) not in SUPPORTED_LANGUAGES:
        return None
    entries = DefaultDictionaryFactory(cache_max_size=0).get_dictionary(code).items()
    with (path := Path(directory, language)).open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"{form}\t{lemma}\n" for form, lemma in entries)
    return path
