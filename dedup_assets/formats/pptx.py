"""PowerPoint files: a page for each slide, with its tables, speaker's notes and comments."""

from collections.abc import Iterator

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import Outline, ReadOptions
from dedup_assets.formats.drawingml import EMU_PER_POINT, read_shapes
from dedup_assets.formats.ooxml import Package, attribute, is_on, number
from dedup_assets.records import Block, Kind, Structure

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.presentationml.presentation"


def read(data: bytes, options: ReadOptions) -> Structure:
    package = Package(data, options.limits)
    presentation = package.xml(package.main)
    entries = presentation.iterfind("{*}sldIdLst/{*}sldId")
    slides = [relation.target for entry in entries for relation in package.referred_to(package.main, entry)]
    if len(slides) > options.limits.pages:
        limit = options.limits.pages
        raise UnreadableError("too_many_pages", f"The file has {len(slides):,} slides; the limit is {limit:,}.")
    templates: dict[str, int] = {}
    for page, slide in enumerate(slides, 1):
        package.unseen.append(f"slide {page} begins at {len(package.blocks)}")
        outline = Outline()
        for block in (*_slide(package, slide), *_templates(package, slide, templates)):
            if block.kind is Kind.HEADING:
                outline.enter(1, block.text)
            block.page, block.headings = page, outline.path
            package.blocks.append(block)
    structure = package.structure(MEDIA_TYPE, plain=False)
    size = presentation.find("{*}sldSz")
    width, height = (number(attribute(size, side), 6_858_000) // EMU_PER_POINT for side in ("cx", "cy"))
    structure.page_sizes = [(width, height)] * len(slides)
    return structure


def _slide(package: Package, slide: str) -> Iterator[Block]:
    root = package.xml(slide)
    if not is_on(root.get("show", "1")):
        package.unseen.append("hidden slide")
    yield from sorted(read_shapes(package, slide, root), key=lambda block: block.kind is not Kind.HEADING)
    for part in package.related(slide, "notesSlide"):
        yield from (each for each in read_shapes(package, part, package.xml(part), Kind.NOTE) if each.kind is Kind.NOTE)
    for part in package.related(slide, "comments"):
        for element in package.xml(part).iter("{*}text", "{*}p"):
            if text := "".join(element.itertext()).strip():
                yield Block(Kind.COMMENT, text)


def _templates(package: Package, part: str, seen: dict[str, int]) -> Iterator[Block]:
    """What a slide's layout and master show behind it, such as DRAFT: once, with the first slide that uses each."""
    layouts = package.related(part, "slideLayout")
    for template in (*layouts, *(master for layout in layouts for master in package.related(layout, "slideMaster"))):
        is_new = template not in seen
        package.unseen.append(f"template {seen.setdefault(template, len(seen))}")
        if is_new and package.has(template):
            root = package.xml(template)
            for prompt in root.xpath("//*[*/*/*[local-name() = 'ph']]"):  # "Click to add a title" is never shown
                prompt.clear()
            yield from read_shapes(package, template, root, Kind.FOOTER)
