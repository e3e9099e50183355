"""The first few places at which two texts differ, found without aligning the rest."""

from typing import NamedTuple

_CONTEXT = 3
"""So many equal words end a change, and are shown before it."""
_REACH = 300
"""In words. Texts that do not meet again within it are not followed further."""
_STRIDE = 256


class WordChange(NamedTuple):
    before: list[str]
    removed: list[str]
    added: list[str]


def first_changes(old: list[str], new: list[str], most: int) -> tuple[list[WordChange], bool]:
    """Returns up to `most` changes between two lists of words, and whether there are further ones."""
    found: list[WordChange] = []
    a = b = 0
    while True:
        equal = _equal_run(old, new, a, b)
        before, a, b = old[a + max(equal - _CONTEXT, 0) : a + equal], a + equal, b + equal
        if (a, b) == (len(old), len(new)):
            return found, False
        if len(found) == most:
            return found, True
        ahead = old[a : a + _REACH], new[b : b + _REACH]
        at_end = a + _REACH >= len(old) and b + _REACH >= len(new)
        if (meeting := _meeting(*ahead, at_end)) is None:
            return [*found, WordChange(before, *ahead)], True
        found.append(WordChange(before, ahead[0][: meeting[0]], ahead[1][: meeting[1]]))
        a, b = a + meeting[0], b + meeting[1]


def _equal_run(old: list[str], new: list[str], a: int, b: int) -> int:
    run, longest = 0, min(len(old) - a, len(new) - b)
    for step in (_STRIDE, 1):
        while run + step <= longest and old[a + run : a + run + step] == new[b + run : b + run + step]:
            run += step
    return run


def _meeting(old: list[str], new: list[str], at_end: bool) -> tuple[int, int] | None:
    """Finds the nearest offsets from which both go on alike. If both texts end here, they meet there at the latest."""
    spare = 1 if at_end else 1 - _CONTEXT
    starts = {tuple(new[at : at + _CONTEXT]): at for at in reversed(range(len(new) + spare))}
    offsets = ((at, starts.get(tuple(old[at : at + _CONTEXT]))) for at in range(len(old) + spare))
    return min(((a, b) for a, b in offsets if b is not None), key=sum, default=None)
