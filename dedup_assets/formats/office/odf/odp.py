"""OpenDocument presentations: a page for each slide, with its tables, speaker's notes and comments."""

from collections.abc import Iterator

from dedup_assets.formats.office.base import OfficeContent, OfficeFormat
from dedup_assets.formats.office.odf.package import CONTENT, OdfPackage, qualified_name
from dedup_assets.formats.office.odf.shapes import OdfDrawing, has_text
from dedup_assets.formats.office.odf.styles import OdfStyles, points
from dedup_assets.formats.office.odf.text import OdfContext
from dedup_assets.formats.office.shapes import PRESENTATION, SlideDeck
from dedup_assets.formats.office.xml import Element, Vocabulary, attribute, find_all
from dedup_assets.records import Kind
from dedup_assets.settings import Limits

_KNOWN = Vocabulary(
    """
    document-content: @version scripts font-face-decls* automatic-styles* body;  body: presentation;
    presentation: page settings;  settings: @mouse-visible;
    page master-page: @name @id @display-name @style-name @master-page-name @presentation-page-layout-name
        @page-layout-name frame* custom-shape* g forms theme*;
    g: @name @id @style-name frame* custom-shape* g;  forms: @automatic-focus @apply-design-mode;
    page: notes;  notes: @style-name frame* page-thumbnail*;  master-page: notes*;
    """
)
_OF_A_PAGE = ("visibility", "background-visible", "background-objects-visible", "background-size", "transition-speed")
_MARGINS = {"header": Kind.HEADER, **dict.fromkeys(("footer", "page-number", "date-time"), Kind.FOOTER)}
_KINDS = {"title": Kind.HEADING, **_MARGINS}


def _parse(data: bytes, limits: Limits, for_model: bool) -> OfficeContent:
    package = OdfPackage(data, limits)
    content, common = package.xml(CONTENT), package.common_styles
    deck = SlideDeck(package, for_model, len(pages := find_all([content], "body/*/page")))
    deck.writer.unknown(_KNOWN.first_unknown(content))
    slides, masters = (OdfDrawing(package, OdfStyles(common, part), deck.writer) for part in (content, common))
    for page in pages:
        _write_slide(deck, page, slides, masters)
    deck.writer.unknown(package.unread_part())
    return deck.parsed()


def _write_slide(deck: SlideDeck, page: Element, slides: OdfDrawing, masters: OdfDrawing) -> None:
    master = slides.package.master_pages.get(attribute(page, "master-page-name"))
    deck.writer.unknown(_KNOWN.first_unknown(master))
    style = masters.styles.of_element(master, "drawing-page") | slides.styles.of_element(page, "drawing-page")
    layout = masters.styles.of("page-layout", attribute(master, "page-layout-name"), "page-layout")
    paint = {name: each for name, each in style.items() if name not in _OF_A_PAGE and "display-" not in name}
    fill = slides.fill(paint) if style.get("background-visible") != "false" else ""
    width, height = points(layout.get("page-width")), points(layout.get("page-height"))
    deck.begin_slide(width, height, style.get("visibility") == "hidden", fill)
    context = OdfContext(place=f"slide {deck.writer.page}")
    _write_shapes(slides, list(_shapes(page)), context)
    for shape in (each for notes in find_all([page], "notes") for each in _shapes(notes)):
        if _role(shape) not in ("page", "page-number"):
            deck.writer.unknown("" if _role(shape) == "notes" else "a shape beside the speaker's notes")
            slides.write_notes(shape, context)
    for comment in find_all([page], "annotation"):
        slides.write_text(comment, context._replace(kind=Kind.COMMENT))
    if master is not None:
        offered = list(_shapes(master))
        if any(role in _MARGINS and style.get(f"display-{role}") != "false" for role in map(_role, offered)):
            deck.writer.unknown("a footer of the master")
        free = (each for each in offered if not _role(each))  # A prompt such as "Click to add a title" is never shown.
        due = deck.master_shapes(master, free, style.get("background-objects-visible") != "false")
        _write_shapes(masters, due, context._replace(kind=Kind.FOOTER))


def _write_shapes(drawing: OdfDrawing, shapes: list[Element], context: OdfContext) -> None:
    """Writes the title first."""
    for layer, shape in sorted(enumerate(shapes), key=lambda each: _role(each[1]) != "title"):
        drawing.write_shape(shape, context._replace(kind=_KINDS.get(_role(shape), context.kind)), layer)


def _shapes(parent: Element) -> Iterator[Element]:
    """Leaves out empty placeholders, which are not shown."""
    for element in parent:
        if (name := qualified_name(element)) == "drawing:g":
            yield from _shapes(element)
        elif name.startswith("drawing:") and (attribute(element, "placeholder") != "true" or has_text(element)):
            yield element


def _role(shape: Element) -> str:
    return attribute(shape, "class")


_ODP = OfficeFormat("application/vnd.oasis.opendocument.presentation", _parse, PRESENTATION)
read, model = _ODP.read, _ODP.model
