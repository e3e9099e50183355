"""The second half of the same-text proof: whether two files with one text hash also show the same.

A look is taken only when two hashes meet. Where it is in doubt, it disagrees: that costs a duplicate, not a document.
"""

from collections.abc import Iterable
from importlib import import_module

import msgspec
from msgspec import Struct

from dedup_assets.formats import emphasis, hyphens, lists, read, spacing, type_name
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.emphasis import Emphasis, Mark
from dedup_assets.formats.figures import Figure, figures_agree
from dedup_assets.formats.hyphens import Hyphens
from dedup_assets.formats.lists import Lists
from dedup_assets.formats.placement import Placement, place
from dedup_assets.formats.registry import HTML, LOOK_VERSION, PDF, recognise

_WITH_LIST_MARKUP = ("html", "markdown", "docx", "pptx")
"""Their readers call no file plain, since it says something that a line has no bullet."""


class Look(Struct, omit_defaults=True):
    version: int = 0
    hyphens: Hyphens = Hyphens()
    lists: Lists = Lists()
    title: str = ""
    """A web page's. Most formats show none, so it counts only if both files have one."""
    placement: Placement | None = None
    marks: str = ""
    """A digest of link targets, and of which letters are raised, hidden, covered, red or of unknown meaning."""
    lettering: dict[str, str] = {}
    """By a digest of a page's layout: one of its letters' pixels, if fonts may misname them, or of their colours."""
    figures: list[Figure] = []
    arrangements: dict[str, str] = {}
    nesting: str = ""
    emphasis: Emphasis = {}


def look(data: bytes, options: ReadOptions) -> bytes:
    """An opaque description of what the file shows besides its text; empty if there is nothing."""
    # Text from OCR has no hash to meet another, so there is nothing that OCR could add.
    structure = read(data, msgspec.structs.replace(options, reading=options.reading.model_copy(update={"ocr": False})))
    text = "\n".join(block.text for block in structure.blocks)
    in_markup = type_name(structure.media_type) in _WITH_LIST_MARKUP
    seen = Look(
        hyphens=hyphens.find(text),
        arrangements=spacing.arrangements(structure, in_markup),
        nesting=spacing.nesting(structure.blocks),
    )
    if structure.media_type == HTML:
        seen.title = structure.title
    if structure.media_type == PDF:
        seen.placement = place(structure.blocks)
        survey = import_module(f"{__package__}.pdf_look").survey
        seen.marks, seen.lettering, figures, pieces = survey(data, options)
        seen.figures = lists.spell_dots(structure.blocks, figures)
    else:
        pieces = _emphasised(type_name(structure.media_type), data, options)
    seen.lists = lists.find(structure.blocks, in_markup)
    seen.emphasis = emphasis.find(structure.media_type, pieces)
    if seen == Look():
        return b""
    seen.version = LOOK_VERSION
    return msgspec.msgpack.encode(seen)


def looks_agree(a: bytes, b: bytes) -> bool:
    """Symmetric. It allows for recompression, resaving and reflow."""
    if a == b:
        return True
    try:
        one, other = (msgspec.msgpack.decode(each, type=Look) if each else Look(LOOK_VERSION) for each in (a, b))
    except msgspec.DecodeError:
        return False
    return (
        one.version == other.version
        and one.marks == other.marks
        and one.nesting == other.nesting
        and emphasis.agree(one.emphasis, other.emphasis)
        and one.hyphens.agree(other.hyphens)
        and one.lists.agree(other.lists)
        and (one.title == other.title or not one.title or not other.title)
        and _agree_where_both_have(one.lettering, other.lettering)
        and _agree_where_both_have(one.arrangements, other.arrangements)
        and _placements_agree(one.placement, other.placement)
        and _drawings_agree(one, other)
    )


def _emphasised(name: str, data: bytes, options: ReadOptions) -> Iterable[str | Mark]:
    if name == "docx":
        yield from import_module(f"{__package__}.docx").emphasised(data, options)
    elif name in ("html", "markdown"):
        yield from import_module(f"{__package__}.{name}").emphasised(recognise(data, options.encoding)[1])


def _agree_where_both_have(one: dict[str, str], other: dict[str, str]) -> bool:
    return all(other.get(key, value) == value for key, value in one.items())


def _drawings_agree(one: Look, other: Look) -> bool:
    if one.placement and other.placement:
        return figures_agree(one.figures, other.figures)
    # Only a PDF has placement and figures. Other formats cannot say whether they have a rule clear of the text.
    return all(figure.rule and not figure.letters[1] for figure in one.figures + other.figures)


def _placements_agree(one: Placement | None, other: Placement | None) -> bool:
    if one and other:
        return one.agrees(other)
    known = one or other
    return known is None or known.regular
