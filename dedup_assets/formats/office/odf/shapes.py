"""The shapes, pictures and tables on an OpenDocument slide or over a sheet."""

from dedup_assets.formats.office import shapes
from dedup_assets.formats.office.marks import SIDES
from dedup_assets.formats.office.odf.lists import PARAGRAPHS, OdfListItem
from dedup_assets.formats.office.odf.marks import plain_picture, unknown_property
from dedup_assets.formats.office.odf.package import count, qualified_name
from dedup_assets.formats.office.odf.styles import OdfProperties, points
from dedup_assets.formats.office.odf.text import OdfContext, OdfText
from dedup_assets.formats.office.xml import Element, Vocabulary, attribute, attributes, find_all
from dedup_assets.formats.writer import TableCell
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
_KNOWN_OF_A_SHAPE = (
    # Modelled, here or with the picture.
    r"(?:(?:fill|stroke)-color|stroke-width|textarea-vertical-align|list-style|gamma|image-opacity|luminance|contrast"
    r"|red|green|blue|color-mode|clip"
    # How a box fits its text.
    r"|auto-grow-.*|shrink-to-fit|min-(?:height|width)|padding.*|wrap-option|textarea-horizontal-align|writing-mode"
    # Details of what is unknown when it is turned on.
    r"|shadow-.*|marker-[^=]*-(?:width|center)|stroke-line(?:join|cap)|fill-image-.*|(?:fill|stroke)-theme-color"
    r"|fill-color-lum-.*|protect|decorative)=.*"
    r"|(?:fill|stroke)=solid|shadow=hidden|(?:stroke-)?opacity=100%|[^=]*=(?:none|false|)"
)
_RECTANGLES = {"M 0 0 L ?f3 0 ?f3 ?f2 0 ?f2 Z N", "M 0 0 L 21600 0 21600 21600 0 21600 0 0 Z N"}
_OF_A_SHAPE = ("class", "user-transformed", "end-cell-address", "end-x", "end-y")


def has_text(element: Element) -> bool:
    return any(text.strip() for each in element.iter("{*}p", "{*}h") for text in each.itertext())


class OdfDrawing(OdfText):
    """Writes the shapes of one part."""

    _line = 0

    def write_shape(self, element: Element, context: OdfContext, layer: int, cell: str = "") -> None:
        """Over a sheet, `cell` names the one in which the shape is anchored."""
        context, table = self._enter(element, context), element.find("{*}table")
        paths = {attribute(each, "enhanced-path") for each in find_all([element], "enhanced-geometry")}
        if qualified_name(element) not in ("drawing:frame", "drawing:custom-shape") or paths - _RECTANGLES:
            self.writer.unknown("a shape that is no rectangle")
        shape = shapes.Shape(_box(element, cell), layer, element.findtext("{*}desc") or "", "table")
        if table is not None:
            shape.write(self.writer)
            self._write_table(table, context._replace(kind=Kind.CELL, ignored=("border",)))
            return
        style = self.styles.of(*context.styles[0], "graphic")
        shape._replace(
            geometry="rect",
            fill=self.fill(style),
            outline=_outline(style),
            anchor=style.get("textarea-vertical-align", "top") if has_text(element) else "",
            picture=self._picture(element),
        ).write(self.writer)
        self.write_text(element, context)

    def write_notes(self, element: Element, context: OdfContext) -> None:
        context = context._replace(kind=Kind.NOTE, marks={"part": "note"}, ignored=shapes.NOT_IN_NOTES)
        self.write_text(element, self._enter(element, context))

    def write_text(self, element: Element, context: OdfContext) -> None:
        """Writes all the text in a shape or a cell."""
        self._line = 0
        for child in element:
            (self.write_block if qualified_name(child).startswith("text:") else self.write_text)(child, context)

    def write_block(self, element: Element, context: OdfContext, item: OdfListItem | None = None) -> None:
        self._line += qualified_name(element) in PARAGRAPHS
        context = context._replace(marks={**context.marks, "line": str(self._line)})
        super().write_block(element, context, item._replace(label="") if item and not has_text(element) else item)

    def indent(self, properties: OdfProperties, style: str, item: OdfListItem | None, context: OdfContext) -> float:
        """In a shape, a paragraph's own indent is added to that of its list."""
        layers = [properties] if context.kind is not Kind.NOTE else []
        if item:
            layers = [self.styles.of("paragraph", style, "paragraph"), item.indents]
        return sum(points(each.get(name)) for each in layers for name in ("margin-left", "text-indent"))

    def fill(self, style: OdfProperties) -> str:
        self.writer.unknown(unknown_property(style, _KNOWN_OF_A_SHAPE))
        return style.get("fill-color", "unstated").lstrip("#").lower() if style.get("fill") == "solid" else ""

    def _enter(self, element: Element, context: OdfContext) -> OdfContext:
        """Checks a shape. Its text inherits from its style, which is of the presentation's or of the drawing's."""
        self.writer.unknown(_KNOWN.first_unknown(element))
        is_placeholder = any(":presentation:" in key and key.endswith("}style-name") for key in element.attrib)
        family = "presentation" if is_placeholder else "graphic"
        return context._replace(styles=((family, attribute(element, "style-name")),))

    def _picture(self, element: Element) -> bytes:
        picture = plain_picture(element, self.package, self.styles, _OF_A_SHAPE)
        if not picture and element.find("{*}image") is not None:
            self.writer.unknown("a picture that is changed or missing")
        return picture.picture if picture else b""

    def _write_table(self, element: Element, context: OdfContext) -> None:
        for preview in find_all([element.getparent()], "image"):
            if self.package.has_part(source := attribute(preview, "href")):
                self.package.content(source)  # It then counts as read.
        columns, rows = (list(element.iter(f"{{*}}table-{name}")) for name in ("column", "row"))
        widths = [points(self.styles.of_element(each, "table-column").get("column-width")) for each in columns]
        heights = [points(self.styles.of_element(each, "table-row").get("row-height")) for each in rows]
        shapes.write_grid(self.writer, widths, heights)
        table = self.writer.table()
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if qualified_name(cell) != "table:table-cell" and not has_text(cell):
                    continue
                defaults = (attribute(each, "default-cell-style-name") for each in (cells, *columns[column:][:1]))
                style = ("table-cell", attribute(cell, "style-name") or next(filter(None, defaults), ""))
                graphic, edges = self.styles.of(*style, "graphic"), self.styles.of(*style, "paragraph")
                if self.styles.of(*style, "table-cell"):
                    self.writer.unknown("a cell's properties")
                anchor = graphic.get("textarea-vertical-align", "top")
                borders = (_border(edges.get(f"border-{side}", "none")) for side in SIDES)
                spans = count(cell, "rows-spanned"), count(cell, "columns-spanned")
                with self.writer.cell(table, TableCell(row, column, *spans)):
                    shapes.write_cell_paint(self.writer, self.fill(graphic), anchor, borders)
                    self.write_text(cell, context._replace(styles=(style,)))


def _box(element: Element, cell: str) -> shapes.ShapeBox:
    """A shape that stretches with its cells gives a corner in the last of them, in place of its size."""
    values = attributes(element)
    end = values.get("end-cell-address", "").rpartition(".")[2]
    names = ("x", "y", "end-x", "end-y") if end else ("x", "y", "width", "height")
    left, top, width, height = (points(values.get(name)) for name in names)
    return shapes.ShapeBox(left, top, width, height, f"{cell}:{end}" if end else cell)


def _outline(style: OdfProperties) -> str:
    rgb = style.get("stroke-color", "").lstrip("#").lower()
    return shapes.outline(rgb, points(style.get("stroke-width"))) if style.get("stroke") == "solid" else ""


def _border(value: str) -> str:
    width, _, rgb = value.partition(" solid #")
    return shapes.outline(rgb, points(width)) if rgb else value.replace("none", "")
