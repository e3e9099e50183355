"""PowerPoint files: a page for each slide, with its tables, speaker's notes and comments."""

from dataclasses import replace
from functools import cache

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.model import Model
from dedup_assets.formats.modelling import model_of
from dedup_assets.formats.office import marks, shapes
from dedup_assets.formats.office.drawingml import reader as drawingml
from dedup_assets.formats.office.drawingml.paint import (
    PAINT_RULES,
    USUAL_SLOTS,
    Canvas,
    each_of,
    first,
    inherited,
    points,
)
from dedup_assets.formats.office.drawingml.reader import Placed
from dedup_assets.formats.office.drawingml.text import Setting, has_text, write_text
from dedup_assets.formats.office.ooxml import Element, Package, is_on
from dedup_assets.formats.office.themes import Theme
from dedup_assets.formats.office.vocabulary import Vocabulary
from dedup_assets.formats.writer import Run, Writer
from dedup_assets.records import Kind, Structure

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.presentationml.presentation"

_READ = ["slide", "slideLayout", "slideMaster", "notesSlide", "notesMaster", "theme", "tableStyles", "image"]
_INERT = ["presProps", "viewProps", "handoutMaster", "presentationmetadata", "font"]
"""The kinds of part that a presentation may refer to. Any other is unknown."""
_KNOWN = Vocabulary(
    PAINT_RULES
    + """
    presentation: @firstSlideNum=1 @rtl=0 @saveSubsetFonts @autoCompressPictures @embedTrueTypeFonts @conformance
        @strictFirstAndLastChars @showSpecialPlsOnTitleSld @removePersonalInfoOnSave @compatMode @bookmarkIdSeed
        @Ignorable sldIdLst* sldMasterIdLst* notesMasterIdLst* handoutMasterIdLst* sldSz* notesSz* defaultTextStyle*
        embeddedFontLst* extLst;
    ext: sldGuideLst* notesGuideLst* slidesCustomData*;
    sld sldLayout sldMaster notes notesMaster: @show @showMasterSp @showMasterPhAnim @Ignorable @PreserveAttributes
        @type @preserve @userDrawn @matchingName cSld clrMap* clrMapOvr* sldLayoutIdLst* txStyles* notesStyle* hf*
        transition AlternateContent timing extLst;
    cSld: @name bg* spTree* extLst;  bg: @bwMode bgPr bgRef;  bgPr: noFill solidFill effectLst;
    AlternateContent: Choice Fallback;  Choice Fallback: @Requires transition;  transition: @spd @dur;
    timing: tnLst;  tnLst: par;  par: cTn;  cTn: @id @dur @restart @nodeType=tmRoot;
    """
)
_KINDS = {"title": Kind.HEADING, "hdr": Kind.HEADER, **dict.fromkeys(("ftr", "sldNum", "dt"), Kind.FOOTER)}
_USUAL_SIDE = 540.0


def read(data: bytes, options: ReadOptions) -> Structure:
    package = Package(data, options.limits)
    reader = _Reader(package, repeats_templates=False)
    structure = reader.written().structure(MEDIA_TYPE, package.title())
    structure.page_sizes = [(int(reader.size[0]), int(reader.size[1]))] * reader.writer.page
    return structure


def model(data: bytes, options: ReadOptions) -> Model:
    package = Package(data, options.limits)
    writer = _Reader(package, repeats_templates=True).written()
    for name in package.unknown_parts([*_READ, *_INERT]):
        writer.unknown(name)
    return model_of(writer, shapes.PRESENTATION, marks.STYLES, package.remainder)


class _Reader:
    def __init__(self, package: Package, *, repeats_templates: bool) -> None:
        """What a layout or a master shows, such as DRAFT, is handed on once, but is compared on every slide."""
        self.writer = Writer()
        self._package, self._repeats_templates = package, repeats_templates
        self._presentation = package.xml(package.main)
        width, height = (points(inherited([first([self._presentation], "sldSz")], side)) for side in ("cx", "cy"))
        self.size = (width or _USUAL_SIDE, height or _USUAL_SIDE)
        listings = package.related_xml(package.main, "tableStyles")
        self._table_styles = {each.get("styleId", ""): each for listing in listings for each in listing}
        self._template = cache(self._checked)
        self._theme = cache(lambda master: Theme(package, master))
        self._seen: set[str] = set()

    def written(self) -> Writer:
        package = self._package
        _KNOWN.check(self._presentation, self.writer.unknown)
        entries = self._presentation.iterfind("{*}sldIdLst/{*}sldId")
        slides = [relation.target for entry in entries for relation in package.referred_to(package.main, entry)]
        shapes.check_slides(len(slides), package.limits)
        if set(package.related(package.main, "slide")) - set(slides):
            self.writer.unknown("a slide that is not listed")
        for slide in slides:
            self._slide(slide)
        return self.writer

    def _checked(self, part: str) -> Element:
        _KNOWN.check(root := self._package.xml(part), self.writer.unknown)
        return root

    def _lineage(self, part: str, *kinds: str) -> dict[str, Element]:
        """A slide, its layout and its master; or notes and their master."""
        roots = {part: self._checked(part)}
        for kind in kinds:
            part = next(filter(self._package.has, self._package.related(part, kind)), "")
            if not part:
                break
            roots[part] = self._template(part)
        return roots

    def _canvas(self, lineage: dict[str, Element]) -> Canvas:
        parts, roots = list(lineage), list(lineage.values())
        mapping = first([*each_of(roots[:-1], "clrMapOvr"), roots[-1]], "overrideClrMapping", "clrMap")
        slots = USUAL_SLOTS if mapping is None else dict(mapping.items())
        return Canvas(self._package, parts[0], self.writer, self._theme(parts[-1]), slots, f"slide {self.writer.page}")

    def _slide(self, part: str) -> None:
        lineage = self._lineage(part, "slideLayout", "slideMaster")
        root, *templates = lineage.values()
        background = first(each_of(lineage.values(), "cSld"), "bg")
        _KNOWN.check(background, self.writer.unknown)
        fill = self._canvas(lineage).fill(each_of([background], "bgPr"), first([background], "bgRef"))
        shapes.write_slide(self.writer, self.size, not is_on(root.get("show", "1")), fill)
        canvas = self._canvas(lineage)
        own = [self._placed(each, templates, Kind.PARAGRAPH) for each in _shapes(canvas, root)]
        self._write(canvas, own)
        self.writer.links += self._package.links(part)
        for notes in self._package.related(part, "notesSlide"):
            self._notes(notes)
        for comments in self._package.related_xml(part, "comments"):
            for element in comments.iter("{*}text", "{*}p"):
                self.writer.paragraph([Run("".join(element.itertext()).strip())], Kind.COMMENT)
        self._behind(canvas, lineage)

    def _behind(self, canvas: Canvas, lineage: dict[str, Element]) -> None:
        """The shapes of the layout and the master, but for their prompts: "Click to add a title" is never shown."""
        roots = list(lineage.values())
        for depth, part in enumerate(list(lineage)[1:], 1):
            is_shown = all(is_on(each.get("showMasterSp", "1")) for each in roots[:depth])
            if is_shown if self._repeats_templates else part not in self._seen:
                self._seen.add(part)
                free = [each for each in _shapes(canvas, roots[depth]) if _placeholder(each) is None]
                self._package.spend(sum(100 + len(text) for each in free for text in each.itertext()))
                self._write(replace(canvas, part=part), [self._placed(each, [], Kind.FOOTER) for each in free])

    def _write(self, canvas: Canvas, placed: list[Placed]) -> None:
        """The title is read first. An empty placeholder is not shown."""
        shown = [each for each in placed if not _is_empty_placeholder(each.element)]
        layered = [each._replace(layer=layer) for layer, each in enumerate(shown)]
        for each in sorted(layered, key=lambda each: each.setting.kind is not Kind.HEADING):
            drawingml.write(canvas, each, self._table_styles)

    def _notes(self, part: str) -> None:
        lineage = self._lineage(part, "notesMaster")
        canvas, (root, *templates) = self._canvas(lineage), lineage.values()
        for element in _shapes(canvas, root):
            placed, role = self._placed(element, templates, Kind.NOTE), _role(element)
            if placed.setting.kind is Kind.NOTE and role == "body":
                lists = each_of(each_of([element, *placed.placeholders], "txBody"), "lstStyle")
                write_text(canvas, element, Setting(Kind.NOTE, [*lists, *each_of(templates, "notesStyle")]))
            elif not role or (role != "sldNum" and has_text(element)):
                self.writer.unknown("a shape beside the speaker's notes")
                if placed.setting.kind is Kind.NOTE:
                    drawingml.write(canvas, placed, self._table_styles)
        if any(not _role(each) for template in templates for each in _shapes(canvas, template)):
            self.writer.unknown("a shape on the master of the notes")

    def _placed(self, element: Element, templates: list[Element], kind: Kind) -> Placed:
        """A placeholder inherits from the layout's that has its index, and that from the master's that has its role."""
        defaults = each_of([self._presentation], "defaultTextStyle")
        if (own := _placeholder(element)) is None:
            return Placed(element, Setting(kind, defaults=defaults))
        placeholders: list[Element] = []
        role = _role(element)
        for template in templates:
            offered = [each for each in template.iter("{*}sp") if _role(each) == role]
            indexed = [each for each in offered if inherited([_placeholder(each)], "idx") == own.get("idx", "")]
            placeholders += (indexed or offered)[:1]
        style = {"title": "titleStyle", "body": "bodyStyle"}.get(role, "otherStyle")
        lists = each_of(each_of(templates, "txStyles"), style)
        return Placed(element, Setting(_KINDS.get(role, kind), lists, defaults=defaults), placeholders=placeholders)


def _shapes(canvas: Canvas, root: Element) -> list[Element]:
    tree = root.find("{*}cSld/{*}spTree")
    return drawingml.shapes_in(canvas, root if tree is None else tree)


def _placeholder(shape: Element) -> Element | None:
    return shape.find("*/{*}nvPr/{*}ph")


def _role(shape: Element) -> str:
    """Of a placeholder, as a master knows it. Any other shape has none."""
    if (placeholder := _placeholder(shape)) is None:
        return ""
    stated = placeholder.get("type", "").replace("ctrTitle", "title")
    return stated if stated in (*_KINDS, "sldImg") else "body"


def _is_empty_placeholder(shape: Element) -> bool:
    painted = next(shape.iter("{*}blip", "{*}graphic", "{*}style"), None) is not None
    painted = painted or any(each.tag.endswith("Fill") and len(each) for each in shape.iterfind("{*}spPr//*"))
    return bool(_role(shape)) and not painted and not has_text(shape)
