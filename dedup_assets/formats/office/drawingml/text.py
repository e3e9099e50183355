"""The paragraphs in a DrawingML shape or table cell, with what they inherit."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import NamedTuple

from dedup_assets.formats.base import LIST_STEP
from dedup_assets.formats.model import Value
from dedup_assets.formats.office import marks as office_marks
from dedup_assets.formats.office import shapes
from dedup_assets.formats.office.drawingml.paint import FILLS, PAINT_RULES, Canvas, each_of, first, inherited, points
from dedup_assets.formats.office.fields import linked, page_number
from dedup_assets.formats.office.marks import ON, TabStop
from dedup_assets.formats.office.ooxml import Element, children, is_on, number
from dedup_assets.formats.office.vocabulary import Vocabulary
from dedup_assets.formats.writer import Marks, Run
from dedup_assets.records import Kind

_KNOWN = Vocabulary(
    PAINT_RULES
    + """
    p: pPr r br fld endParaRPr*;  r br fld: rPr t;  fld: @id @type=slidenum pPr*;  t: @space;
    pPr defPPr lvl1pPr lvl2pPr lvl3pPr lvl4pPr lvl5pPr lvl6pPr lvl7pPr lvl8pPr lvl9pPr:
        @lvl @marL @marR @indent @algn @rtl=0 @defTabSz @eaLnBrk @latinLnBrk @hangingPunct @fontAlgn
        buNone buChar buAutoNum buClr buClrTx buFontTx tabLst defRPr
        buFont* buSzTx* buSzPts* buSzPct* lnSpc* spcBef* spcAft*;
    buChar: @char;  buAutoNum: @type @startAt;  tabLst: tab;  tab: @pos @algn;
    rPr defRPr: @sz @b @i @u @strike @baseline @cap @spc @kern @lang @altLang @dirty @err @noProof @smtClean @kumimoji
        @normalizeH=0 solidFill highlight hlinkClick effectLst uFillTx uLnTx latin* ea* cs* sym*;
    hlinkClick: @id @history @tgtFrame @action= @invalidUrl= @tooltip= @highlightClick @endSnd;
    """
)
_ALIGNMENTS = {"ctr": "centre", "r": "right"}
_ANCHORS = {"": "top", "t": "top", "ctr": "middle", "b": "bottom"}
_UNDERLINES = {"none": "", "sng": "single", "dbl": "double"}


class Setting(NamedTuple):
    """What a shape or a cell says about its text."""

    kind: Kind
    lists: Sequence[Element] = ()
    """List styles, which have properties for each level. The nearest comes first."""
    marks: Marks = MappingProxyType({})
    """What its style gives to text for which these say nothing."""
    defaults: Sequence[Element] = ()
    """List styles that hold where neither says anything."""


def write_text(canvas: Canvas, parent: Element, setting: Setting) -> None:
    counts: dict[int, int] = {}
    for line, paragraph in enumerate(parent.iter("{*}p")):
        own = each_of([paragraph], "pPr")
        level = number(inherited(own, "lvl"))
        near, far = (_of_level(each, level) for each in (setting.lists, setting.defaults))
        chain = [*own, *near, *far]
        for each in (paragraph, *near, *far):
            _KNOWN.check(each, canvas.writer.unknown)
        # PowerPoint ignores a paragraph's own defaults for its runs, and LibreOffice applies them.
        beneath = _marks(canvas, each_of(far, "defRPr")) | dict(setting.marks) | _marks(canvas, each_of(near, "defRPr"))
        disputed = _marks(canvas, each_of(own, "defRPr"))
        runs = []
        for name, element in children(paragraph):
            if name in ("r", "fld", "br", "m"):
                stated = _marks(canvas, each_of([element], "rPr"))
                if name != "br" and _shown(beneath | disputed | stated) != _shown(beneath | stated):
                    canvas.writer.unknown("a paragraph's defaults for its runs")
                runs += _runs(canvas, name, element, _shown(beneath | stated, setting.kind))
        if any(run.text.strip() or not run.text for run in runs):
            _write(canvas, runs, setting.kind, chain, line, _list_mark(canvas, chain, level, counts, runs[0].marks))
        elif any("shade" in run.marks or "underline" in run.marks for run in runs):
            canvas.writer.paragraph(runs)


def has_text(parent: Element) -> bool:
    return any(each.strip() for each in parent.itertext("{*}t", with_tail=False))


def anchor_of(chain: list[Element]) -> str:
    """Where the text of a shape or a cell stands."""
    return _ANCHORS.get(stated := inherited(chain, "anchor"), stated)


def _of_level(lists: Sequence[Element], level: int) -> list[Element]:
    return [found for each in lists for name in (f"lvl{level + 1}pPr", "defPPr") for found in each_of([each], name)]


def _write(canvas: Canvas, runs: list[Run], kind: Kind, chain: list[Element], line: int, mark: dict[str, Run]) -> None:
    marks: dict[str, Value] = {"line": str(line + 1)}
    if alignment := _ALIGNMENTS.get(inherited(chain, "algn")):
        marks["alignment"] = alignment
    if any("\t" in run.text for run in runs):
        stops = each_of(chain, "tabLst")[:1]
        kinds = ((points(tab.get("pos")), tab.get("algn", "l")) for each in stops for tab in each)
        stated = [TabStop(at, "left" if how == "l" else how) for at, how in kinds]
        marks |= office_marks.tab_marks(stated, points(inherited(chain, "defTabSz")) or 72.0)
    indent = max(points(inherited(chain, "marL")) + points(inherited(chain, "indent")), 0)
    canvas.writer.paragraph(
        runs,
        kind,
        marks=marks | ({"part": "note"} if kind is Kind.NOTE else {}),
        level=1 if kind is Kind.HEADING else None,
        label=mark.get("label"),
        bullet=mark.get("bullet"),
        indent=LIST_STEP * number(inherited(chain, "lvl")) if kind is Kind.NOTE else indent,
        place=canvas.place,
    )


def _list_mark(canvas: Canvas, chain: list[Element], level: int, counts: dict[int, int], of: Marks) -> dict[str, Run]:
    """`counts` has the numbered items so far, by level. `of` are the marks of the item's first letter."""
    stated = first(chain, "buNone", "buChar", "buAutoNum")
    scheme, character = inherited([stated], "type"), inherited([stated], "char")
    for deeper in [each for each in counts if each > level]:
        del counts[deeper]
    counts[level] = counts.get(level, 0) + 1 if scheme else 0
    rgb = canvas.colour(first(chain, "buClr", "buClrTx")) or str(of.get("colour", ""))
    marks = _shown({"colour": rgb, "numerals": "" if scheme == "arabicPeriod" else scheme})
    if scheme:
        return office_marks.list_mark(f"{number(inherited([stated], 'startAt'), 1) + counts[level] - 1}.", False, marks)
    return office_marks.list_mark(character, True, marks)


def _runs(canvas: Canvas, name: str, element: Element, marks: Marks) -> list[Run]:
    if name == "br":
        return [Run("\n")]
    runs = [Run(text, marks)] if (text := "".join(element.itertext("{*}t", with_tail=False))) else []
    if name == "fld":
        runs.insert(0, page_number("page"))
    for link in element.iterfind("{*}rPr/{*}hlinkClick"):
        for relation in canvas.package.referred_to(canvas.part, link):
            if relation.external:
                runs = linked(runs, relation.target)
            else:
                canvas.writer.unknown("a link within the file")
    return runs


def _marks(canvas: Canvas, chain: list[Element]) -> dict[str, Value]:
    """Those that the chain states. One that it turns off is empty."""
    stated: dict[str, str] = {name: value for each in reversed(chain) for name, value in each.items()}
    baseline = number(stated.get("baseline", "").rstrip("%"))
    by_attribute: dict[str, tuple[str, Value]] = {
        "b": ("bold", ON * is_on(stated.get("b"))),
        "i": ("italic", ON * is_on(stated.get("i"))),
        "u": ("underline", _UNDERLINES.get(stated.get("u", ""), stated.get("u", ""))),
        "strike": ("struck", ON * (stated.get("strike") != "noStrike")),
        "baseline": ("shift", "raised" if baseline > 0 else "lowered" if baseline < 0 else ""),
        "cap": ("capitals", stated.get("cap", "").replace("none", "")),
        "sz": ("size", number(stated.get("sz")) / 100),
    }
    marks = dict(by_attribute[name] for name in stated if name in by_attribute)
    if first(chain, *FILLS) is not None:
        marks["colour"] = canvas.fill(chain)
    if rgb := canvas.colour(first(chain, "highlight")):
        marks["shade"] = rgb
    if face := inherited([first(chain, "latin")], "typeface"):
        marks["font"] = canvas.theme.typeface(face)
    if face := inherited([first(chain, "sym")], "typeface"):
        marks["font of symbols"] = office_marks.font_marks(face).get("symbol font", "")
    return marks


def _shown(marks: Marks, kind: Kind = Kind.PARAGRAPH) -> dict[str, Value]:
    """Without those that are as by default."""
    named = office_marks.font_marks(str(marks["font"])) if "font" in marks else {}
    left_out = shapes.NOT_IN_NOTES if kind is Kind.NOTE else ()
    stated = {**marks, **named}.items()
    return {
        name: each for name, each in stated if each and name not in left_out and (name, each) != ("colour", "000000")
    }
