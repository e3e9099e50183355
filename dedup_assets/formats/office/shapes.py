"""The marks of slides, and of the shapes on a slide or over a sheet, in one spelling for all formats."""

from collections.abc import Iterable
from typing import NamedTuple

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.office.base import OfficeContent
from dedup_assets.formats.office.marks import WHITE, as_marks
from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.office.xml import Element
from dedup_assets.formats.writer import Marks, TextRun, Writer

PRESENTATION = "presentation"
NOT_IN_NOTES = ("font", "size")

_STRETCHED = (800.0, 600.0)
"""Stands for the size of a picture that stretches with its cells, since programs differ on how large those are."""
_FINE = 1.2


class ShapeBox(NamedTuple):
    """In points. Over a sheet, a corner is measured from that of the cell which `cells` names."""

    left: float
    top: float
    width: float
    height: float
    cells: str = ""


class Shape(NamedTuple):
    box: ShapeBox
    layer: int
    """How many shapes lie under it."""
    description: str
    geometry: str
    fill: str = ""
    outline: str = ""
    anchor: str = ""
    """Where its text is: `top`, `middle` or `bottom`. Empty if it has none."""
    picture: bytes = b""

    def write(self, writer: Writer) -> None:
        """Marks the shape, unless nothing of it shows. Where it stands may be all that it says: a tick, an arrow."""
        is_drawn, is_table = bool(self.fill or self.outline or self.picture), self.geometry == "table"
        left, top, width, height, cells = self.box
        if is_table:  # It is as large as its columns and rows, whatever its frame says.
            width = height = 0.0
        elif not is_drawn and (self.anchor, self.geometry, cells) == ("top", "rect", ""):
            height = 0.0  # A bare text box grows with its text, by as much as the fonts at hand need.
        facts = {
            "layer": str(self.layer),
            "cells": cells,
            "fill": self.fill,
            "outline": self.outline,
            "text at": "" if self.picture or is_table else self.anchor,
            "described as": self.description,
        }
        shape = ", ".join([self.geometry, *(f"{name} {value}" for name, value in facts.items() if value)])
        size = (_STRETCHED if ":" in cells else (width, height)) if self.picture else None
        if is_drawn or is_table or self.description or self.anchor:
            marks = as_marks({"shape": shape, "position": (left, top, width, height), "picture": size})
            writer.paragraph([TextRun("", marks, self.picture)])


class SlideDeck:
    """What the reader of any presentation format writes its slides to."""

    def __init__(self, package: ZipPackage, for_model: bool, count: int) -> None:
        if count > (limit := package.limits.pages):
            raise UnreadableError("too_many_pages", f"The file has {count:,} slides; the limit is {limit:,}.")
        self.writer = Writer()
        self._package, self._for_model = package, for_model
        self._sizes: list[tuple[int, int]] = []
        self._masters: set[Element] = set()

    def begin_slide(self, width: float, height: float, hidden: bool, background: str) -> None:
        self.writer.page += 1
        self.writer.outline.leave()
        self._sizes.append((int(width), int(height)))
        state = f"{'hidden' if hidden else 'shown'}, on {background or WHITE}"
        marks: Marks = {"slide": state, "slide's size": (width, height)}
        self.writer.paragraph([TextRun("", marks)])

    def master_shapes(self, master: Element, shapes: Iterable[Element], is_shown: bool) -> list[Element]:
        """Those to write on this slide. A stamp such as DRAFT is handed on once, but is compared on every slide."""
        is_due = is_shown if self._for_model else master not in self._masters
        self._masters.add(master)
        due = list(shapes) if is_due else []
        self._package.spend(sum(100 + len(text) for each in due for text in each.itertext()))
        return due

    def parsed(self) -> OfficeContent:
        return OfficeContent(self.writer, self._package.title(), self._package.remainder, self._sizes)


def outline(rgb: str, points: float) -> str:
    """Spells a line with its width to half a point. Programs differ on how wide a fine line is."""
    return f"{rgb} {'fine' if points < _FINE else f'{round(points * 2 + 0.1) / 2:g}pt'}"


def write_grid(writer: Writer, widths: list[float], heights: list[float]) -> None:
    """Marks the sizes of a table's columns and rows, since other shapes may lie over its cells."""
    writer.paragraph([TextRun("", {"columns": tuple(widths), "rows": tuple(heights)})])


def write_cell_paint(writer: Writer, fill: str, anchor: str, borders: Iterable[str]) -> None:
    """`borders` are at the top, bottom, left and right."""
    writer.paragraph([TextRun("", {"cell's fill, anchor and borders": "; ".join((fill, anchor, *borders))})])
