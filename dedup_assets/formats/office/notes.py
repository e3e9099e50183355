"""Footnotes and endnotes, numbered as the text refers to them, since saving changes their ids."""

from collections.abc import Iterator
from itertools import dropwhile
from typing import Generic, TypeVar

from dedup_assets.formats.writer import Run

Note = TypeVar("Note")
"""What the format finds a note by."""


class Notes(Generic[Note]):
    def __init__(self) -> None:
        self._labels: dict[Note, str] = {}
        self._pending = ""

    def __iter__(self) -> Iterator[Note]:
        """Those that the text refers to. The next paragraph that is `labelled` begins with the note's label."""
        for note, label in list(self._labels.items()):
            self._pending = label
            yield note
        self._pending = ""

    def reference(self, note: Note) -> Run:
        return Run(self._labels.setdefault(note, f"[{len(self._labels) + 1}]"))

    def labelled(self, runs: list[Run]) -> list[Run]:
        """Programs put a space, a tab or nothing between a note's number and its text."""
        label, self._pending = self._pending, ""
        if not label:
            return runs
        runs = list(dropwhile(lambda run: run.text.isspace(), runs))
        return [Run(f"{label} "), *(run._replace(text=run.text.lstrip()) for run in runs[:1]), *runs[1:]]
