"""The paragraphs in a DrawingML shape or table cell, with what they inherit."""

from collections.abc import Sequence
from typing import NamedTuple

from dedup_assets.formats.base import LIST_INDENT
from dedup_assets.formats.model import MarkValue
from dedup_assets.formats.office import marks
from dedup_assets.formats.office.drawingml.canvas import FILLS, Canvas, points
from dedup_assets.formats.office.fields import page_number, with_link
from dedup_assets.formats.office.lists import ListCounts, ListMarker, list_marker
from dedup_assets.formats.office.shapes import NOT_IN_NOTES
from dedup_assets.formats.office.xml import Element, children, find, find_all, inherited, is_on, to_int
from dedup_assets.formats.writer import NO_MARKS, Marks, TextRun
from dedup_assets.records import Kind

_ANCHORS = {"": "top", "t": "top", "ctr": "middle", "b": "bottom"}
_UNDERLINES = {"none": "", "sng": "single", "dbl": "double"}


class TextDefaults(NamedTuple):
    """What a shape or a cell says about its text, the strongest first."""

    kind: Kind
    list_styles: Sequence[Element] = ()
    """Each has properties for every level."""
    marks: Marks = NO_MARKS
    """Those of the shape's or the table's style."""
    default_styles: Sequence[Element] = ()
    """The presentation's list styles."""


def write_text(canvas: Canvas, parent: Element, defaults: TextDefaults) -> None:
    counts: ListCounts = {}
    kind, is_note = defaults.kind, defaults.kind is Kind.NOTE
    for line, paragraph in enumerate(parent.iter("{*}p"), 1):
        own = find_all([paragraph], "pPr")
        level = to_int(inherited(own, "lvl"))
        near, far = (_of_level(each, level) for each in (defaults.list_styles, defaults.default_styles))
        canvas.check(paragraph, *near, *far)
        chain = [*own, *near, *far]
        beneath = {**_marks(canvas, far, "defRPr"), **defaults.marks, **_marks(canvas, near, "defRPr")}
        runs = marks.without_marks(_runs(canvas, paragraph, beneath), NOT_IN_NOTES * is_note)
        if any(run.text.strip() or not run.text for run in runs):
            stops = (_tab_stop(tab) for each in find_all(chain, "tabLst")[:1] for tab in each)
            tabs = marks.tab_marks(runs, stops, points(chain, "defTabSz") or 72.0)
            alignment = marks.ALIGNMENTS.get(inherited(chain, "algn"))
            canvas.writer.paragraph(
                runs,
                kind,
                marks=marks.as_marks({"line": str(line), "alignment": alignment, **tabs, "part": "note" * is_note}),
                level=1 if kind is Kind.HEADING else None,
                indent=LIST_INDENT * level if is_note else max(points(chain, "marL") + points(chain, "indent"), 0),
                place=canvas.place,
                **_marker(canvas, chain, level, counts, runs[0]),
            )
        elif any("shade" in run.marks or "underline" in run.marks for run in runs):
            canvas.writer.paragraph(runs)


def has_text(parent: Element) -> bool:
    return any(each.strip() for each in parent.itertext("{*}t", with_tail=False))


def text_anchor(chain: list[Element]) -> str:
    """Where the text of a shape or a cell stands."""
    return _ANCHORS.get(anchor := inherited(chain, "anchor"), anchor)


def _of_level(styles: Sequence[Element], level: int) -> list[Element]:
    return [found for each in styles for name in (f"lvl{level + 1}pPr", "defPPr") for found in find_all([each], name)]


def _tab_stop(tab: Element) -> marks.TabStop:
    return marks.TabStop(points([tab], "pos"), "left" if (alignment := tab.get("algn", "l")) == "l" else alignment)


def _marker(canvas: Canvas, chain: list[Element], level: int, counts: ListCounts, first: TextRun) -> ListMarker:
    """Counts a paragraph, and gives its bullet or number. One without a number restarts its level."""
    bullet = [find(chain, "buNone", "buChar", "buAutoNum")]
    scheme = inherited(bullet, "type")
    for deeper in [each for each in counts if each > level]:
        del counts[deeper]
    counts[level] = counts.get(level, 0) + 1 if scheme else 0
    rgb = canvas.colour(find(chain, "buClr", "buClrTx")) or first.marks.get("colour", "")
    text = f"{to_int(inherited(bullet, 'startAt'), 1) + counts[level] - 1}." if scheme else inherited(bullet, "char")
    numerals = "" if scheme == "arabicPeriod" else scheme
    return list_marker(text, not scheme, _shown({"colour": rgb, "numerals": numerals}))


def _runs(canvas: Canvas, paragraph: Element, beneath: dict[str, MarkValue]) -> list[TextRun]:
    # PowerPoint ignores a paragraph's own defaults for its runs, and LibreOffice applies them.
    disputed, runs = _marks(canvas, [paragraph], "pPr/defRPr"), []
    for name, element in children(paragraph):
        if name == "br":
            runs.append(TextRun("\n"))
        elif name in ("r", "fld", "m"):
            own = _marks(canvas, [element], "rPr")
            if (shown := _shown(beneath | own)) != _shown(beneath | disputed | own):
                canvas.writer.unknown("a paragraph's defaults for its runs")
            text = "".join(element.itertext("{*}t", with_tail=False))
            added = [page_number("page")] * (name == "fld") + [TextRun(text, shown)] * bool(text)
            for link in canvas.package.referred_to(canvas.part, *find_all([element], "rPr/hlinkClick")):
                if link.external:
                    added = with_link(added, link.target)
                else:
                    canvas.writer.unknown("a link within the file")
            runs += added
    return runs


def _marks(canvas: Canvas, holders: list[Element], path: str) -> dict[str, MarkValue]:
    """The marks that the run properties at this path state. One that they turn off is empty."""
    chain = find_all(holders, path)
    values: dict[str, str] = {name: value for each in reversed(chain) for name, value in each.items()}
    by_attribute: dict[str, tuple[str, MarkValue]] = {
        "b": ("bold", is_on(values.get("b"))),
        "i": ("italic", is_on(values.get("i"))),
        "u": ("underline", _UNDERLINES.get(values.get("u", ""), values.get("u", ""))),
        "strike": ("struck", values.get("strike") != "noStrike"),
        "baseline": ("shift", marks.baseline_shift(to_int(values.get("baseline", "").rstrip("%")), 1)),
        "cap": ("capitals", values.get("cap", "").replace("none", "")),
        "sz": ("size", to_int(values.get("sz")) / 100),
    }
    found = dict(by_attribute[name] for name in values if name in by_attribute)
    if find(chain, *FILLS) is not None:
        found["colour"] = canvas.fill(chain)
    if rgb := canvas.colour(find(chain, "highlight")):
        found["shade"] = rgb
    if face := inherited([find(chain, "latin")], "typeface"):
        found["font"] = canvas.theme.typeface(face)
    if face := inherited([find(chain, "sym")], "typeface"):
        found["font of symbols"] = marks.font_marks(face).get("symbol font", "")
    return found


def _shown(found: Marks) -> Marks:
    """Drops the marks that are as by default."""
    font = marks.font_marks(str(found["font"])) if "font" in found else {}
    return marks.as_marks({**found, **font, "colour": marks.normalise_colour(str(found.get("colour", "")))})
