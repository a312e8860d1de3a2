"""The words that each word was smoothed toward in training."""

from dataclasses import dataclass

from wordlore.types import Array


@dataclass(frozen=True, eq=False)
class MorphologicalNeighbors:
    """The neighbors of each word. They are stored by spelling, so selecting or reordering rows keeps them valid.

    Attributes:
        text: UTF-8 bytes: a newline, then a line for each word, with the word and its neighbors separated by tabs.
    """

    text: Array

    def get_neighbors(self, word: str) -> tuple[str, ...]:
        """Return the neighbors of `word`, by descending weight."""
        remainder = self.text.tobytes().partition(f"\n{word}\t".encode(errors="replace"))[2]
        return tuple(remainder.partition(b"\n")[0].decode().split("\t")) if remainder else ()
