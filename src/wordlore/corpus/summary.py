"""Collects which files of a corpus were read, skipped or unreadable, and reports them."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from threading import Lock

from wordlore.corpus.readers.base import NotTextError, UndecodableError
from wordlore.corpus.readers.detection import FORMAT_NAMES
from wordlore.corpus.sources import CorpusFile
from wordlore.errors import InvalidValueError, UnreadableError, WordloreError
from wordlore.naming import Param

_log = logging.getLogger(__name__)
_MAX_REPORTED_FAILURES = 50
# A field that is empty in a larger fraction of the records is probably the wrong one.
_MAX_MISSING_FRACTION = 0.1


class MissingFieldCounter:
    """Counts the records of one source in which `text_field` or one of `columns` is empty."""

    def __init__(self, text_field: str, columns: Sequence[str]) -> None:
        self._text_field, self._columns = text_field, columns
        self.record_count, self.missing_counts = 0, Counter[str]()

    def add_record(self, text: str | bytes, fields: Mapping[str, str]) -> None:
        self.record_count += 1
        if not text:
            self.missing_counts[self._text_field] += 1
        for column in self._columns:
            if not fields.get(column):
                self.missing_counts[column] += 1


class ReadSummary:
    """The outcome of reading a corpus. Threads may add to it in any order.

    `excluded` has the matching pattern of each excluded file.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._format_counts: Counter[str] = Counter()
        self._replacement_counts: Counter[str] = Counter()
        self._record_count, self._missing_counts = 0, Counter[str]()
        self.skipped: list[tuple[CorpusFile, NotTextError]] = []
        self.failures: list[tuple[str, UnreadableError]] = []
        self.excluded: list[str] = []

    def add_file(self, file_format: str) -> None:
        with self._lock:
            self._format_counts[file_format] += 1

    def add_replaced(self, file_name: str, count: int) -> None:
        with self._lock:
            self._replacement_counts[file_name] += count

    def add_missing_fields(self, counter: MissingFieldCounter) -> None:
        with self._lock:
            self._record_count += counter.record_count
            self._missing_counts += counter.missing_counts

    def raise_if_failed(self) -> None:
        """Raise `WordloreError` if a file was unreadable, or if all files were skipped or excluded."""
        if self.failures:
            raise self._make_failure_error()
        if self.skipped and not self._format_counts:
            # The largest skipped file is most likely the intended corpus.
            _, error = max(self.skipped, key=lambda entry: (entry[0].size or 0, entry[0].label))
            other_count = len(self.skipped) - 1
            note = f" The other files ({other_count:,}) were skipped too." if other_count else ""
            raise WordloreError(f"{error}{note}", parameter=error.parameter)
        if self.excluded and not self._format_counts:
            raise InvalidValueError(
                f"{Param('exclude')} matches every file. Use a narrower pattern.", parameter="exclude"
            )

    def _make_failure_error(self) -> WordloreError:
        # All members of an encrypted zip fail with the same message.
        by_message = {str(error): (name, error) for name, error in self.failures}
        failures = [by_message[message] for message in sorted(by_message)]
        lines = [str(error) for _, error in failures[:_MAX_REPORTED_FAILURES]]
        if len(failures) > len(lines):
            lines.append(f"and {len(failures) - len(lines):,} more")
        if len(lines) == 1:
            causes = f"{lines[0]}. "
        else:
            causes = "\n  ".join([f"{len(failures):,} files can't be read:", *lines]) + "\n"
        undecodable_names = [name for name, error in failures if isinstance(error, UndecodableError)]
        if not undecodable_names:
            return WordloreError(f"{causes}Repair such files, or skip them with {Param('exclude')}.")
        return WordloreError(
            f"{causes}Specify the encoding (cp1252, cp1251 and utf-16 are common), as in {Param('encoding', 'cp1252')} "
            f"for all files, or {Param('encoding', f'{undecodable_names[0]}=cp1252')} for those that match a pattern. "
            f"{Param('replace_bad_bytes', True)} replaces invalid bytes, and {Param('exclude')} skips files.",
            parameter="encoding",
        )

    def log_results(self, exclude: tuple[str, ...]) -> None:
        """Log the file counts. Warn of skipped files, invalid bytes, unused `exclude` patterns and empty fields."""
        file_count, counts = self._format_counts.total(), self._format_counts
        if file_count > 1 or self.skipped or self.excluded:
            formats = ", ".join(f"{counts[key]:,} {name}" for key, name in FORMAT_NAMES.items() if counts[key])
            note = f" {Param('exclude')} skipped {len(self.excluded):,}." if self.excluded else ""
            _log.info("Read %s file%s (%s).%s", f"{file_count:,}", "s" * (file_count != 1), formats, note)
        names_by_reason: dict[str, list[str]] = {}
        for file, error in self.skipped:
            names_by_reason.setdefault(error.description, []).append(file.name)
        if names_by_reason:
            groups = (f"{_format_items(sorted(names))} ({reason})" for reason, names in sorted(names_by_reason.items()))
            _log.warning("Skipped: %s. Pass such a file by itself for a hint on reading it.", "; ".join(groups))
        if self._replacement_counts:
            ranked = sorted(self._replacement_counts.items(), key=lambda entry: (-entry[1], entry[0]))
            _log.warning(
                "Replaced invalid bytes: %s.", _format_items([f"{count:,} in {name}" for name, count in ranked])
            )
        for pattern in exclude:
            if pattern not in self.excluded:
                _log.warning("%s matches no remaining file.", str(Param("exclude", pattern)))
        for name, count in sorted(self._missing_counts.items()):
            if count > _MAX_MISSING_FRACTION * self._record_count:
                _log.warning(
                    "The field %r is empty in %s of %s records.", name, f"{count:,}", f"{self._record_count:,}"
                )


def _format_items(items: list[str]) -> str:
    """Return up to three `items`, comma-separated, or the first two and the number of the others."""
    return ", ".join(items) if len(items) <= 3 else f"{', '.join(items[:2])} and {len(items) - 2:,} more"
