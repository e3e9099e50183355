"""The marks of slides, and of the shapes on a slide or over a sheet, in one spelling for all formats."""

from collections.abc import Iterable
from typing import NamedTuple

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.model import Value
from dedup_assets.formats.writer import Marks, Run, Writer
from dedup_assets.settings import Limits

PRESENTATION = "presentation"
FULL_PAGE = (800.0, 600.0)
"""Stands for the size of a picture that stretches with its cells, since programs differ on how large those are."""
NOT_IN_NOTES = ("font", "size")

_FINE = 1.2


class Box(NamedTuple):
    """In points. Over a sheet, a corner is measured from that of the cell which `cells` names."""

    left: float
    top: float
    width: float
    height: float
    cells: str = ""


class Shape(NamedTuple):
    box: Box
    layer: int
    """How many shapes lie under it."""
    geometry: str = "rect"
    fill: str = ""
    outline: str = ""
    anchor: str = "top"
    """Where its text is: `top`, `middle` or `bottom`."""
    description: str = ""
    picture: bytes = b""

    @property
    def is_drawn(self) -> bool:
        return bool(self.fill or self.outline or self.picture)


def write_shape(writer: Writer, shape: Shape) -> None:
    """Its text follows. Where a shape stands may be all that it says: a tick, an arrow, a name in a chart."""
    # A table is as large as its columns and rows, whatever its frame says.
    box = shape.box._replace(width=0.0, height=0.0) if shape.geometry == "table" else shape.box
    # A bare text box grows with its text, by as much as the fonts at hand need.
    grows = not shape.is_drawn and shape.anchor == "top" and shape.geometry == "rect" and not box.cells
    facts = {
        "layer": str(shape.layer),
        "cells": box.cells,
        "fill": shape.fill,
        "outline": shape.outline,
        "text at": "" if shape.picture or shape.geometry == "table" else shape.anchor,
        "described as": shape.description,
    }
    marks: dict[str, Value] = {
        "shape": ", ".join([shape.geometry, *(f"{name} {value}" for name, value in facts.items() if value)]),
        "position": (box.left, box.top, box.width, 0.0 if grows else box.height),
    }
    if shape.picture:
        marks["picture"] = FULL_PAGE if ":" in box.cells else (box.width, box.height)
    writer.paragraph([Run("", marks, shape.picture)])


def check_slides(count: int, limits: Limits) -> None:
    if count > limits.pages:
        raise UnreadableError("too_many_pages", f"The file has {count:,} slides; the limit is {limits.pages:,}.")


def write_slide(writer: Writer, size: tuple[float, float], hidden: bool, background: str) -> None:
    writer.page += 1
    writer.outline.leave()
    marks: Marks = {"slide": f"{'hidden' if hidden else 'shown'}, on {background or 'ffffff'}", "slide's size": size}
    writer.paragraph([Run("", marks)])


def outline(rgb: str, points: float) -> str:
    """Its width counts to half a point. Programs differ on how wide a fine line is."""
    return f"{rgb} {'fine' if points < _FINE else f'{round(points * 2 + 0.1) / 2:g}pt'}"


def write_grid(writer: Writer, widths: list[float], heights: list[float]) -> None:
    """Of a table, over whose cells other shapes may lie."""
    writer.paragraph([Run("", {"columns": tuple(widths), "rows": tuple(heights)})])


def write_cell(writer: Writer, fill: str, anchor: str, borders: Iterable[str]) -> None:
    """`borders` are at the top, bottom, left and right."""
    writer.paragraph([Run("", {"cell's fill, anchor and borders": "; ".join((fill, anchor, *borders))})])
