"""PowerPoint files: a page for each slide, with its tables, speaker's notes and comments."""

from collections.abc import Iterator
from functools import cache

from dedup_assets.formats.office.base import OfficeContent, OfficeFormat
from dedup_assets.formats.office.drawingml.canvas import Canvas, points
from dedup_assets.formats.office.drawingml.reader import shapes_in, write_shape
from dedup_assets.formats.office.drawingml.text import TextDefaults, has_text, write_text
from dedup_assets.formats.office.drawingml.vocabulary import VOCABULARY
from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.office.shapes import PRESENTATION, SlideDeck
from dedup_assets.formats.office.themes import Theme
from dedup_assets.formats.office.xml import Element, attribute, attributes, find, find_all, is_on
from dedup_assets.formats.writer import TextRun
from dedup_assets.records import Kind
from dedup_assets.settings import Limits

_READ = ("slide", "slideLayout", "slideMaster", "notesSlide", "notesMaster", "theme", "tableStyles", "image")
_INERT = ("presProps", "viewProps", "handoutMaster", "presentationmetadata", "font")
"""The kinds of part that a presentation may refer to. Any other is unknown."""
_KINDS = {"title": Kind.HEADING, "hdr": Kind.HEADER, **dict.fromkeys(("ftr", "sldNum", "dt"), Kind.FOOTER)}
_USUAL_SIDE = 540.0


def _parse(data: bytes, limits: Limits, for_model: bool) -> OfficeContent:
    package = ZipPackage(data, limits)
    root = package.xml(package.main)
    slides = [each.target for each in package.referred_to(package.main, *find_all([root], "sldIdLst/sldId"))]
    deck = SlideDeck(package, for_model, len(slides))
    deck.writer.unknown(VOCABULARY.first_unknown(root))
    if set(package.related(package.main, "slide")) - set(slides):
        deck.writer.unknown("a slide that is not listed")
    reader = _PptxReader(package, root, deck)
    for slide in slides:
        reader.write_slide(slide)
    if for_model:
        deck.writer.unknown(package.unknown_part(_READ + _INERT))
    return deck.parsed()


class _PptxReader:
    def __init__(self, package: ZipPackage, root: Element, deck: SlideDeck) -> None:
        self._package, self._deck, self._writer = package, deck, deck.writer
        self._width, self._height = (points(find_all([root], "sldSz"), side) or _USUAL_SIDE for side in ("cx", "cy"))
        self._default_styles = find_all([root], "defaultTextStyle")
        styles = find_all(package.related_xml(package.main, "tableStyles"), "*")
        self._table_styles = {each.get("styleId", ""): each for each in styles}
        self._template = cache(self._checked_xml)
        self._theme = cache(lambda master: Theme(package, master))

    def write_slide(self, part: str) -> None:
        canvas, root, templates = self._open(part, "slideLayout", "slideMaster")
        background = find_all([root, *templates], "cSld/bg")[:1]
        self._writer.unknown(VOCABULARY.first_unknown(*background))
        fill = canvas.fill(find_all(background, "bgPr"), find(background, "bgRef"))
        self._deck.begin_slide(self._width, self._height, not is_on(root.get("show", "1")), fill)
        canvas = canvas._replace(place=f"slide {self._writer.page}")
        self._write_shapes(canvas, list(_shapes(canvas, root)), list(templates), Kind.PARAGRAPH)
        self._writer.links += self._package.links(part)
        for notes in self._package.related(part, "notesSlide"):
            self._write_notes(notes)
        for comments in self._package.related_xml(part, "comments"):
            for element in comments.iter("{*}text", "{*}p"):
                self._writer.paragraph([TextRun("".join(element.itertext()).strip())], Kind.COMMENT)
        is_shown = is_on(root.get("showMasterSp", "1"))
        for template, name in templates.items():
            # A template's placeholders are prompts: "Click to add a title" is never shown.
            free = self._deck.master_shapes(template, (e for e in _shapes(canvas, template) if not _role(e)), is_shown)
            self._write_shapes(canvas._replace(part=name), free, [], Kind.FOOTER)
            is_shown &= is_on(template.get("showMasterSp", "1"))

    def _checked_xml(self, part: str) -> Element:
        self._writer.unknown(VOCABULARY.first_unknown(root := self._package.xml(part)))
        return root

    def _open(self, part: str, *kinds: str) -> tuple[Canvas, Element, dict[Element, str]]:
        """Opens a slide with its layout and master, or notes with their master. Each template has its part's name."""
        package, root, templates, last = self._package, self._checked_xml(part), {}, part
        for kind in kinds:
            for name in list(filter(package.has_part, package.related(last, kind)))[:1]:
                templates[self._template(name)] = last = name
        *lower, master = root, *templates
        slots = attributes(find([*find_all(lower, "clrMapOvr"), master], "overrideClrMapping", "clrMap"))
        place = f"slide {self._writer.page}"
        return Canvas(package, part, self._writer, self._theme(last), place, slots, self._table_styles), root, templates

    def _write_shapes(self, canvas: Canvas, shapes: list[Element], templates: list[Element], kind: Kind) -> None:
        """Writes the title first, and leaves out empty placeholders, which are not shown."""
        shown = enumerate(each for each in shapes if not _is_empty_placeholder(each))
        for layer, shape in sorted(shown, key=lambda each: _role(each[1]) != "title"):
            role = _role(shape)
            style = {"title": "titleStyle", "body": "bodyStyle"}.get(role, "otherStyle")
            styles = find_all(templates if role else (), f"txStyles/{style}")
            defaults = TextDefaults(_KINDS.get(role, kind), styles, default_styles=self._default_styles)
            write_shape(canvas, _with_placeholders(shape, templates), layer, defaults)

    def _write_notes(self, part: str) -> None:
        canvas, root, masters = self._open(part, "notesMaster")
        for shape in _shapes(canvas, root):
            if (role := _role(shape)) == "body":
                styles = find_all(_with_placeholders(shape, list(masters)), "txBody/lstStyle")
                write_text(canvas, shape, TextDefaults(Kind.NOTE, styles + find_all(masters, "notesStyle")))
            elif not role or (role != "sldNum" and has_text(shape)):
                self._writer.unknown("a shape beside the speaker's notes")
                if role not in _KINDS:
                    self._write_shapes(canvas, [shape], list(masters), Kind.NOTE)
        if any(not _role(each) for master in masters for each in _shapes(canvas, master)):
            self._writer.unknown("a shape on the master of the notes")


def _shapes(canvas: Canvas, root: Element) -> Iterator[Element]:
    return shapes_in(canvas, next(iter(find_all([root], "cSld/spTree")), root))


def _placeholder(shape: Element) -> Element | None:
    return shape.find("*/{*}nvPr/{*}ph")


def _role(shape: Element) -> str:
    """The type by which a master knows a placeholder. Empty for any other shape."""
    if (placeholder := _placeholder(shape)) is None:
        return ""
    role = placeholder.get("type", "").replace("ctrTitle", "title")
    return role if role in (*_KINDS, "sldImg") else "body"


def _with_placeholders(shape: Element, templates: list[Element]) -> list[Element]:
    """A placeholder inherits from the layout's that has its index, and that from the master's that has its role."""
    chain, role, index = [shape], _role(shape), attribute(_placeholder(shape), "idx")
    for template in templates if role else ():
        offered = [each for each in template.iter("{*}sp") if _role(each) == role]
        chain += ([each for each in offered if attribute(_placeholder(each), "idx") == index] or offered)[:1]
    return chain


def _is_empty_placeholder(shape: Element) -> bool:
    painted = next(shape.iter("{*}blip", "{*}graphic", "{*}style"), None) is not None
    painted = painted or any(each.tag.endswith("Fill") and len(each) for each in shape.iterfind("{*}spPr//*"))
    return bool(_role(shape)) and not painted and not has_text(shape)


_PPTX = OfficeFormat("application/vnd.openxmlformats-officedocument.presentationml.presentation", _parse, PRESENTATION)
read, model = _PPTX.read, _PPTX.model
