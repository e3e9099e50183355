"""What the index is asked for."""

from typing import NamedTuple


class SearchTerm(NamedTuple):
    """Folded words that have to follow each other. They hold only letters, marks and digits."""

    words: tuple[str, ...]
    prefix: bool = False
    """The last word may go on."""
    quoted: bool = False

    @property
    def needle(self) -> str:
        """The substring that an entry's words have if it matches."""
        return f" {' '.join(self.words)}{'' if self.prefix else ' '}"
