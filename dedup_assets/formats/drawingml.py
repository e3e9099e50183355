"""The shapes, pictures and tables on a slide or over a sheet."""

from collections.abc import Iterator

from dedup_assets.formats.inline import link_target
from dedup_assets.formats.ooxml import Element, Package, children, number
from dedup_assets.formats.runs import Run, text_of_runs
from dedup_assets.records import Block, Kind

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
        table = element.find(".//{*}tbl")
        if table is not None:
            yield from _cells(package, part, table)
            continue
        own_kind = kind if placeholder is None else _PLACEHOLDERS.get(placeholder.get("type", ""), kind)
        yield from (Block(own_kind, text) for text in paragraphs_in(package, part, element))
        # Where a free shape stands may be all that it says: a tick, an arrow, a name in a chart of who reports to whom.
        if placeholder is None or element.find(".//{*}blip") is not None:
            package.note_drawing(part, element)
        for relation in (each for ids in element.iter("{*}relIds") for each in package.referred_to(part, ids)):
            if relation.kind == "diagramData":
                yield from (Block(kind, text) for text in paragraphs_in(package, part, package.xml(relation.target)))


def paragraphs_in(package: Package, part: str, parent: Element) -> Iterator[str]:
    count = 0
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
            numbering = paragraph.find("{*}pPr/{*}buAutoNum")
            count = 0 if numbering is None else count + 1
            yield text if numbering is None else f"{number(numbering.get('startAt'), 1) + count - 1}. {text}"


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
            for text in paragraphs_in(package, part, cell):
                yield Block(Kind.CELL, text, cell=(table_number, row_number, column))
            for fill in cell.iterfind("{*}tcPr/*"):
                if fill.tag.endswith(("}solidFill", "}blipFill")):
                    package.unseen.append(f"fill at {table_number} {row_number} {column}")
                    package.note_drawing(part, fill)
