"""The shapes, pictures and tables on a slide or over a sheet."""

from collections.abc import Iterator

from dedup_assets.formats.base import LIST_STEP, digest, spanning
from dedup_assets.formats.inline import check_mark, link_target
from dedup_assets.formats.ooxml import Element, Package, attribute, children, is_on, number, setting
from dedup_assets.formats.runs import Run, text_of_runs
from dedup_assets.records import Block, Kind

EMU_PER_POINT = 12_700

_PLACEHOLDERS = {
    **dict.fromkeys(("title", "ctrTitle"), Kind.HEADING),
    **dict.fromkeys(("ftr", "sldNum", "dt"), Kind.FOOTER),
    "hdr": Kind.HEADER,
}
_SHAPES = ("sp", "cxnSp", "pic", "graphicFrame", "contentPart", "bg")


def read_shapes(package: Package, part: str, parent: Element, kind: Kind = Kind.PARAGRAPH) -> Iterator[Block]:
    """The text, in the order in which the shapes lie on each other. All else about them goes to `unseen`."""
    for name, element in children(parent):
        if name not in _SHAPES:
            yield from read_shapes(package, part, element, kind)
            continue
        placeholder = element.find("{*}nvSpPr/{*}nvPr/{*}ph")
        _note_marks(package, element)
        table = element.find(".//{*}tbl")
        if table is not None:
            yield from _cells(package, part, table)
            continue
        own_kind = kind if placeholder is None else _PLACEHOLDERS.get(placeholder.get("type", ""), kind)
        has_bullets = placeholder is not None and placeholder.get("type", "body") == "body" and kind is Kind.PARAGRAPH
        yield from _paragraphs(package, part, element, own_kind, has_bullets)
        # Where a free shape stands may be all that it says: a tick, an arrow, a name in a chart of who reports to whom.
        if placeholder is None or element.find(".//{*}blip") is not None:
            package.note_drawing(part, element)
        for relation in (each for ids in element.iter("{*}relIds") for each in package.referred_to(part, ids)):
            if relation.kind == "diagramData":
                yield from _paragraphs(package, part, package.xml(relation.target), kind)


def _note_marks(package: Package, shape: Element) -> None:
    """Whether the shape is hidden, and which of its words are highlighted, underlined or given a colour."""
    marks: list[object] = [each.get("hidden") for each in shape.iter("{*}cNvPr") if is_on(each.get("hidden"))]
    offset = 0
    for run in shape.iter("{*}r"):
        paints = [each.get("val") for each in run.iterfind("{*}rPr/*/*")]
        if paints or is_on(attribute(run.find("{*}rPr"), "u")):
            marks.append((offset, run.findtext("{*}t"), paints))
        offset += len(run.findtext("{*}t") or "")
    if marks:
        package.unseen.append(digest(repr((marks, "".join(shape.itertext("{*}t", with_tail=False))))))


def _paragraphs(package: Package, part: str, parent: Element, kind: Kind, has_bullets: bool = False) -> Iterator[Block]:
    """`has_bullets` holds for the paragraphs that do not say."""
    counts: dict[int, int] = {}
    for paragraph in parent.iter("{*}p"):
        runs = []
        for name, element in children(paragraph):
            if name in ("r", "fld", "br"):
                runs.append(_run(element) if name != "br" else Run("\n"))
            elif name == "m":  # an equation
                runs.append(Run("".join(element.itertext("{*}t", with_tail=False))))
                package.note_drawing(part, element)
            for link in element.iterfind("{*}rPr/{*}hlinkClick"):
                for relation in package.referred_to(part, link):
                    package.unseen += link_target(element.findtext("{*}t") or "", relation.target)
        if text := text_of_runs(runs).strip():
            yield _listed(Block(kind, text), paragraph, counts, has_bullets)


def _listed(block: Block, paragraph: Element, counts: dict[int, int], has_bullets: bool) -> Block:
    """With its indent, and its bullet or number. `counts` has the numbered items so far, by level."""
    properties, numbering, character = (paragraph.find("{*}pPr" + path) for path in ("", "/{*}buAutoNum", "/{*}buChar"))
    level = number(attribute(properties, "lvl"))
    for deeper in [each for each in counts if each > level]:
        del counts[deeper]
    counts[level] = 0 if numbering is None else counts.get(level, 0) + 1
    if numbering is None:
        label = check_mark(attribute(character, "char"))
        block.bullet = character is not None or (has_bullets and not setting(properties, "buNone"))
    else:
        label = f"{number(numbering.get('startAt'), 1) + counts[level] - 1}."
    block.text = f"{label} {block.text}".lstrip()
    block.indent = number(attribute(properties, "marL")) // EMU_PER_POINT or LIST_STEP * level
    return block


def _run(element: Element) -> Run:
    properties = element.find("{*}rPr")
    settings = {} if properties is None else properties.attrib
    baseline = number(settings.get("baseline", "").rstrip("%"))
    shift = "superscript" if baseline > 0 else "subscript" if baseline < 0 else None
    return Run(element.findtext("{*}t") or "", shift, settings.get("strike", "noStrike") != "noStrike")


def _cells(package: Package, part: str, table: Element) -> Iterator[Block]:
    table_number = package.new_table()
    for row_number, row in enumerate(table.iterfind("{*}tr")):
        for column, cell in enumerate(row.iterfind("{*}tc")):  # merged cells keep their places
            at = (table_number, row_number, column)
            for block in _paragraphs(package, part, cell, Kind.CELL):
                block.cell = at
                yield block
            package.unseen += spanning(at, number(cell.get("gridSpan"), 1), number(cell.get("rowSpan"), 1))
            for fill in cell.iterfind("{*}tcPr/*"):
                if fill.tag.endswith(("}solidFill", "}blipFill")):
                    package.unseen.append(f"fill at {at}")
                    package.note_drawing(part, fill)
