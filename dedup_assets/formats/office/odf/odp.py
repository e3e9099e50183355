"""OpenDocument presentations: a page for each slide, with its tables, speaker's notes and comments."""

from collections.abc import Iterator

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.model import Model
from dedup_assets.formats.modelling import model_of
from dedup_assets.formats.office import marks as office_marks
from dedup_assets.formats.office import shapes
from dedup_assets.formats.office.odf.package import CONTENT, STYLES, Package, attributes, name_of
from dedup_assets.formats.office.odf.shapes import Drawing, has_text
from dedup_assets.formats.office.odf.styles import Properties, Styles, points
from dedup_assets.formats.office.odf.text import Place
from dedup_assets.formats.office.ooxml import Element
from dedup_assets.formats.office.vocabulary import Vocabulary
from dedup_assets.formats.writer import Writer
from dedup_assets.records import Kind, Structure

MEDIA_TYPE = "application/vnd.oasis.opendocument.presentation"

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


def read(data: bytes, options: ReadOptions) -> Structure:
    package = Package(data, options.limits)
    reader = _Reader(package, repeats_masters=False)
    structure = reader.written().structure(MEDIA_TYPE, package.title())
    structure.page_sizes = reader.sizes
    return structure


def model(data: bytes, options: ReadOptions) -> Model:
    package = Package(data, options.limits)
    writer = _Reader(package, repeats_masters=True).written()
    for name in package.unread_parts():
        writer.unknown(name)
    return model_of(writer, shapes.PRESENTATION, office_marks.STYLES, package.remainder)


class _Reader:
    def __init__(self, package: Package, *, repeats_masters: bool) -> None:
        """What a master shows, such as DRAFT, is handed on once, but is compared on every slide."""
        self.writer = Writer()
        self.sizes: list[tuple[int, int]] = []
        self._package, self._repeats_masters = package, repeats_masters
        self._content = package.xml(CONTENT)
        common = package.xml(STYLES) if package.has(STYLES) else self._content
        self._slides = Drawing(package, Styles(common, self._content), self.writer)
        self._behind = Drawing(package, Styles(None, common), self.writer)
        self._masters = {attributes(each).get("name"): each for each in common.iter("{*}master-page")}
        self._seen: set[Element] = set()

    def written(self) -> Writer:
        _KNOWN.check(self._content, self.writer.unknown)
        pages = self._content.findall("{*}body/*/{*}page")
        shapes.check_slides(len(pages), self._package.limits)
        for page in pages:
            self._slide(page)
        return self.writer

    def _slide(self, page: Element) -> None:
        master = self._masters.get(attributes(page).get("master-page-name"))
        style = _page_style(self._slides, page)
        layout: Properties = {}
        if master is not None:
            _KNOWN.check(master, self.writer.unknown)
            style = _page_style(self._behind, master) | style
            layout = self._behind.styles.of("page-layout", attributes(master).get("page-layout-name"), "page-layout")
        size = (points(layout.get("page-width")), points(layout.get("page-height")))
        self.sizes.append((int(size[0]), int(size[1])))
        paint = {name: each for name, each in style.items() if name not in _OF_A_PAGE and "display-" not in name}
        fill = self._slides.fill(paint) if style.get("background-visible") != "false" else ""
        shapes.write_slide(self.writer, size, style.get("visibility") == "hidden", fill)
        place = Place(name=f"slide {self.writer.page}")
        _write(self._slides, list(_shapes(page)), place)
        for element in (each for notes in page.iterfind("{*}notes") for each in _shapes(notes)):
            if _role(element) == "notes":
                self._slides.notes(element, place)
            elif _role(element) not in ("page", "page-number"):
                self.writer.unknown("a shape beside the speaker's notes")
                self._slides.notes(element, place)
        for comment in page.iterfind("{*}annotation"):
            self._slides.text(comment, place._replace(kind=Kind.COMMENT))
        if master is not None:
            self._master(master, style, place._replace(kind=Kind.FOOTER))

    def _master(self, master: Element, style: Properties, place: Place) -> None:
        """Its shapes, but for its prompts: "Click to add a title" is never shown."""
        offered = list(_shapes(master))
        if any(_role(each) in _MARGINS and style.get(f"display-{_role(each)}") != "false" for each in offered):
            self.writer.unknown("a footer of the master")
        if style.get("background-objects-visible") != "false" if self._repeats_masters else master not in self._seen:
            self._seen.add(master)
            free = [each for each in offered if not _role(each)]
            self._package.spend(sum(100 + len(text) for each in free for text in each.itertext()))
            _write(self._behind, free, place)


def _write(drawing: Drawing, elements: list[Element], place: Place) -> None:
    """The title is read first."""
    for layer, element in sorted(enumerate(elements), key=lambda each: _role(each[1]) != "title"):
        drawing.shape(element, place._replace(kind=_KINDS.get(_role(element), place.kind)), layer)


def _shapes(parent: Element) -> Iterator[Element]:
    """An empty placeholder is not shown."""
    for element in parent:
        if (name := name_of(element)) == "drawing:g":
            yield from _shapes(element)
        elif name.startswith("drawing:") and (attributes(element).get("placeholder") != "true" or has_text(element)):
            yield element


def _role(shape: Element) -> str:
    return attributes(shape).get("class", "")


def _page_style(drawing: Drawing, page: Element) -> Properties:
    return drawing.styles.of("drawing-page", attributes(page).get("style-name"), "drawing-page")
