"""The runs of an Office paragraph: pieces of text that are each set in one way."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from dedup_assets.formats.inline import struck_out, subscript, superscript

_SHIFTS = {"superscript": superscript, "subscript": subscript}


class Run(NamedTuple):
    text: str
    shift: str | None = None
    """`superscript` or `subscript`."""
    struck: bool = False


def text_of_runs(runs: Iterable[Run]) -> str:
    """Editors cut runs at any letter, so neighbours that are set alike are joined before they are spelled."""
    pieces = []
    for struck, stretch in groupby((run for run in runs if run.text), key=lambda run: run.struck):
        text = "".join(
            _SHIFTS.get(shift or "", str)("".join(run.text for run in alike))
            for shift, alike in groupby(stretch, key=lambda run: run.shift)
        )
        pieces.append(struck_out(text) if struck else text)
    return "".join(pieces)
