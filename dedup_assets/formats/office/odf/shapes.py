"""The shapes, pictures and tables on an OpenDocument slide or over a sheet."""

import re

from dedup_assets.formats.office import shapes
from dedup_assets.formats.office.odf.lists import Item
from dedup_assets.formats.office.odf.package import attributes, name_of
from dedup_assets.formats.office.odf.pictures import picture_in
from dedup_assets.formats.office.odf.styles import SIDES, Properties, points
from dedup_assets.formats.office.odf.text import Place, Text
from dedup_assets.formats.office.ooxml import Element, number
from dedup_assets.formats.office.shapes import Box, Shape
from dedup_assets.formats.office.vocabulary import Vocabulary
from dedup_assets.formats.writer import Paragraph, Run, TableCell
from dedup_assets.records import Kind

_KNOWN = Vocabulary(
    """
    frame custom-shape: @name @id @style-name @text-style-name @layer=layout|backgroundobjects @z-index @class
        @placeholder @user-transformed @x @y @width @height @end-cell-address @end-x @end-y desc*;
    frame: text-box image table;  custom-shape: enhanced-geometry;  custom-shape text-box table-cell: p* list*;
    image: @href @type @show @actuate @mime-type p;  p: @style-name;
    enhanced-geometry: @type=ooxml-rect|rectangle @mirror-horizontal=0 @mirror-vertical=0 @viewBox @text-areas
        @enhanced-path equation*;
    table: table-column table-row;  table-column table-row: @style-name @default-cell-style-name;
    table-row: table-cell covered-table-cell;  table-cell covered-table-cell: @style-name;
    table-cell: @number-columns-spanned @number-rows-spanned;
    """
)
_RECTANGLES = ("M 0 0 L ?f3 0 ?f3 ?f2 0 ?f2 Z N", "M 0 0 L 21600 0 21600 21600 0 21600 0 0 Z N")
_LISTED = re.compile(
    # Modelled, here or with the picture.
    r"(?:fill|stroke)-color|stroke-width|textarea-vertical-align|list-style|gamma|image-opacity|luminance|contrast"
    r"|red|green|blue|color-mode|clip"
    # How a box fits its text.
    r"|auto-grow-.*|shrink-to-fit|min-(?:height|width)|padding.*|wrap-option|textarea-horizontal-align|writing-mode"
    # Details of what is unknown when it is turned on.
    r"|shadow-.*|marker-.*-(?:width|center)|stroke-line(?:join|cap)|fill-image-.*|(?:fill|stroke)-theme-color"
    r"|fill-color-lum-.*|protect|decorative"
)
_USUAL = {"fill": "solid", "stroke": "solid", "shadow": "hidden", "opacity": "100%", "stroke-opacity": "100%"}


def box_of(element: Element) -> Box:
    left, top, width, height = (points(attributes(element).get(name)) for name in ("x", "y", "width", "height"))
    return Box(left, top, width, height)


def has_text(element: Element) -> bool:
    return any(text.strip() for each in element.iter("{*}p", "{*}h") for text in each.itertext())


class Drawing(Text):
    """Writes the shapes of one part."""

    _line = 0
    _kind = Kind.PARAGRAPH

    def shape(self, element: Element, place: Place, layer: int, box: Box | None = None) -> None:
        _KNOWN.check(element, self.writer.unknown)
        outlines = (attributes(each).get("enhanced-path") for each in element.iterfind("{*}enhanced-geometry"))
        if name_of(element) not in ("drawing:frame", "drawing:custom-shape") or set(outlines) - set(_RECTANGLES):
            self.writer.unknown("a shape that is no rectangle")
        place = self._within(element, place)
        style, table = self.styles.of(*place.styles[0], "graphic"), element.find("{*}table")
        shape = Shape(box or box_of(element), layer, "table", description=element.findtext("{*}desc") or "")
        if table is None:
            anchor = style.get("textarea-vertical-align", "top") if has_text(element) else ""
            shape = shape._replace(geometry="rect", fill=self.fill(style), anchor=anchor, outline=_outline(style))
            shape = shape._replace(picture=self._picture(element))
        if shape.is_drawn or shape.description or table is not None or has_text(element):
            shapes.write_shape(self.writer, shape)
        if table is None:
            self.text(element, place)
        else:
            self._table(table, place._replace(kind=Kind.CELL, styles=()))

    def text(self, element: Element, place: Place) -> None:
        """All the text in a shape or a cell."""
        self._line, self._kind = 0, place.kind
        for child in element:
            if name_of(child).startswith("text:"):
                self.block(child, place)
            else:
                self.text(child, place)

    def notes(self, element: Element, place: Place) -> None:
        _KNOWN.check(element, self.writer.unknown)
        self.text(element, self._within(element, place._replace(kind=Kind.NOTE, marks={"part": "note"})))

    def fill(self, style: Properties) -> str:
        for name, value in style.items():
            if not _LISTED.fullmatch(name) and value not in ("none", "false", "", _USUAL.get(name)):
                self.writer.unknown(f"the property {name}")
        return style.get("fill-color", "unstated").lstrip("#").lower() if style.get("fill") == "solid" else ""

    def paragraph(self, element: Element, place: Place, item: Item | None = None) -> None:
        self._line += 1
        marks = {**place.marks, "line": str(self._line)}
        if place.kind is Kind.HEADING and (title := "".join(element.itertext()).strip()):
            self.writer.outline.enter(1, title)
            marks["heading"] = "1"
        super().paragraph(element, place._replace(marks=marks), item if has_text(element) else None)
        written = self.writer.paragraphs.pop()
        # A cell's borders stand among the properties of its paragraphs.
        own = {kind: each for kind, each in written.marks.items() if kind != "border" or place.kind is not Kind.CELL}
        self.writer.paragraphs.append(written._replace(marks=own, indent=self._indent(element, item, written)))

    def _indent(self, element: Element, item: Item | None, written: Paragraph) -> float:
        """In a shape, a paragraph's own indent is added to that of its list."""
        if item is None:
            return 0.0 if self._kind is Kind.NOTE else written.indent
        own = self.styles.of("paragraph", attributes(element).get("style-name"), "paragraph")
        return sum(points(each.get(name)) for each in (own, item.indents) for name in ("margin-left", "text-indent"))

    def labelled(self, runs: list[Run]) -> list[Run]:
        if self._kind is not Kind.NOTE:
            return runs
        kept = ({kind: each for kind, each in run.marks.items() if kind not in shapes.NOT_IN_NOTES} for run in runs)
        return [run._replace(marks=marks) for run, marks in zip(runs, kept, strict=True)]

    def _within(self, element: Element, place: Place) -> Place:
        """Its text inherits from its style, which is of the presentation's or of the drawing's."""
        keys = (key for key in element.attrib if key.endswith("}style-name"))
        family = "presentation" if any(":presentation:" in key for key in keys) else "graphic"
        return place._replace(styles=((family, attributes(element).get("style-name")),))

    def _picture(self, element: Element) -> bytes:
        if element.find("{*}image") is None:
            return b""
        for key in [key for key in element.attrib if "}end-" in key or key.endswith(("}class", "}user-transformed"))]:
            del element.attrib[key]  # They are modelled with the shape.
        if picture := picture_in(element, self.package, self.styles):
            return picture.picture
        self.writer.unknown("a picture that is changed or missing")
        return b""

    def _table(self, element: Element, place: Place) -> None:
        for preview in element.getparent().iterfind("{*}image"):
            if self.package.has(source := attributes(preview).get("href", "")):
                self.package.content(source)
        columns, rows = (list(element.iter(f"{{*}}table-{name}")) for name in ("column", "row"))
        widths = [self._size(each, "column", "width") for each in columns]
        shapes.write_grid(self.writer, widths, [self._size(each, "row", "height") for each in rows])
        table = self.writer.table()
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if name_of(cell) != "table:table-cell" and not has_text(cell):
                    continue
                stated = attributes(cell)
                defaults = (attributes(each).get("default-cell-style-name") for each in (cells, *columns[column:][:1]))
                style = ("table-cell", stated.get("style-name") or next(filter(None, defaults), None))
                spans = (number(stated.get(f"number-{name}-spanned"), 1) for name in ("rows", "columns"))
                graphic, edges = self.styles.of(*style, "graphic"), self.styles.of(*style, "paragraph")
                if self.styles.of(*style, "table-cell"):
                    self.writer.unknown("a cell's properties")
                borders = (_border(edges.get(f"border-{side}", "none")) for side in SIDES)
                with self.writer.cell(table, TableCell(row, column, next(spans), next(spans))):
                    shapes.write_cell(
                        self.writer, self.fill(graphic), graphic.get("textarea-vertical-align", "top"), borders
                    )
                    self.text(cell, place._replace(styles=(style,)))

    def _size(self, element: Element, line: str, side: str) -> float:
        style = self.styles.of(f"table-{line}", attributes(element).get("style-name"), f"table-{line}")
        return points(style.get(f"{line}-{side}"))


def _outline(style: Properties) -> str:
    if style.get("stroke") != "solid":
        return ""
    return shapes.outline(style.get("stroke-color", "").lstrip("#").lower(), points(style.get("stroke-width")))


def _border(stated: str) -> str:
    width, _, rgb = stated.partition(" solid #")
    return shapes.outline(rgb, points(width)) if rgb else stated.replace("none", "")
