"""What white space says in a text whose lines were laid out by hand: nesting, and the borders of cells.

The text hash ignores white space. These digests only meet between files that have the very same lines, where a
difference cannot come from a reflow: a statement has left its `if`, or a word its cell.
"""

import re
from hashlib import sha256

_OPENS_A_LEVEL = re.compile(r": ?\n[ \t]")
_BORDER = re.compile(r"\t\s*+|  \s*+")
_MIN_ROWS = 2


def may_matter_in(text: str) -> bool:
    return "\t" in text or "  " in text


def arrangements(text: str) -> dict[str, str]:
    """For each kind of arrangement: a digest of what two files must share to be compared, and one of the rest."""
    if not may_matter_in(text):
        return {}
    lines = [line for line in text.split("\n") if line.strip()]
    words = [line.split() for line in lines]
    found = {}
    if _OPENS_A_LEVEL.search(text):
        indents = [len(spaced) - len(spaced.lstrip()) for spaced in map(str.expandtabs, lines)]
        levels = {indent: level for level, indent in enumerate(sorted(set(indents)))}
        found[_digest(words)] = _digest([levels[indent] for indent in indents])
    rows = [[len(cell.split()) for cell in _BORDER.split(line.strip())] for line in lines]
    if sum(len(row) > 1 for row in rows) >= _MIN_ROWS:
        found[_digest((words, [len(row) for row in rows]))] = _digest(rows)
    return found


def _digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:32]
