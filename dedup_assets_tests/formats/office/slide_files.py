"""One small presentation, written part by part as PPTX and as ODP."""

from typing import NamedTuple

from dedup_assets_tests.formats.office.sheet_files import open_document
from dedup_assets_tests.formats.office_files import package, root


class Deck(NamedTuple):
    """A title that inherits its look, a box, a note, and a stamp on the master."""

    bold_title: bool = False
    accent: str = "ff0000"
    left: int = 100
    fill: str = "ffff00"
    background: str = "ffffff"
    hidden: bool = False
    note: str = "Speak slowly"
    stamp: str = "DRAFT"


CHOICES = {
    "bold_title": (False, True),
    "accent": ("ff0000", "00aa00"),
    "left": (100, 103, 300),
    "fill": ("ffff00", "ffffff"),
    "background": ("ffffff", "eeeeee"),
    "hidden": (False, True),
    "note": ("Speak slowly", "Skip this"),
    "stamp": ("DRAFT", "FINAL"),
}


def _solid(rgb):
    return f'<a:solidFill><a:srgbClr val="{rgb}"/></a:solidFill>'


def _shape(text, role="", left=None, fill=""):
    held = f'<p:ph type="{role}"/>' if role else ""
    frame = f'<a:xfrm><a:off x="{(left or 0) * 12700}" y="0"/><a:ext cx="1270000" cy="635000"/></a:xfrm>'
    return (
        f'<p:sp><p:nvSpPr><p:cNvPr id="2" name="Shape"/><p:nvPr>{held}</p:nvPr></p:nvSpPr>'
        f"<p:spPr>{frame * (left is not None)}{fill and _solid(fill)}</p:spPr>"
        f"<p:txBody><a:bodyPr/><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"
    )


def as_pptx(deck):
    def tree(shapes, background=""):
        return f"<p:cSld>{background}<p:spTree>{shapes}</p:spTree></p:cSld>"

    title_style = (
        f'<p:txStyles><p:titleStyle><a:lvl1pPr><a:defRPr b="{deck.bold_title:d}"><a:solidFill>'
        '<a:schemeClr val="accent1"/></a:solidFill></a:defRPr></a:lvl1pPr></p:titleStyle></p:txStyles>'
    )
    background = f"<p:bg><p:bgPr>{_solid(deck.background)}</p:bgPr></p:bg>"
    slide = root("p:sld", tree(_shape("Sales", "title") + _shape("Approved", "", deck.left, deck.fill)))
    parts = {
        "presentation.xml": root(
            "p:presentation",
            '<p:sldIdLst><p:sldId r:id="slide"/></p:sldIdLst><p:sldSz cx="9144000" cy="6858000"/><p:defaultTextStyle>'
            '<a:lvl1pPr><a:defRPr sz="1200"><a:latin typeface="Times New Roman"/></a:defRPr></a:lvl1pPr>'
            "</p:defaultTextStyle>",
        ),
        "slide": slide.replace("<p:sld ", f'<p:sld show="{not deck.hidden:d}" '),
        "slideLayout": root("p:sldLayout", tree(_shape("Click to add a title", "title", 10))),
        "slideMaster": root("p:sldMaster", tree(_shape(deck.stamp, "", 500), background) + title_style),
        "notesSlide": root("p:notes", tree(_shape(deck.note, "body"))),
        "theme": root(
            "a:theme",
            f'<a:themeElements><a:clrScheme><a:accent1><a:srgbClr val="{deck.accent}"/></a:accent1></a:clrScheme>'
            "</a:themeElements>",
        ),
    }
    related = {
        "presentation.xml": ["slide"],
        "slide": ["slideLayout", "notesSlide"],
        "slideLayout": ["slideMaster"],
        "slideMaster": ["theme"],
    }
    relations = {part: [(kind, kind, kind) for kind in kinds] for part, kinds in related.items()}
    return package("presentationml.presentation", parts, relations)


def as_odp(deck):
    def frame(text, left, attributes=""):
        return (
            f'<draw:frame svg:x="{left}pt" svg:y="0pt" svg:width="100pt" svg:height="50pt" {attributes}>'
            f"<draw:text-box><text:p>{text}</text:p></draw:text-box></draw:frame>"
        )

    common = (
        '<office:automatic-styles><style:page-layout style:name="L"><style:page-layout-properties '
        'fo:page-width="10in" fo:page-height="7.5in"/></style:page-layout></office:automatic-styles>'
        '<office:master-styles><style:master-page style:name="M" style:page-layout-name="L">'
        f"{frame(deck.stamp, 500)}</style:master-page></office:master-styles>"
    )
    automatic = (
        '<style:style style:name="T" style:family="presentation"><style:text-properties '
        f'fo:color="#{deck.accent}" fo:font-weight="{"bold" if deck.bold_title else "normal"}"/></style:style>'
        '<style:style style:name="B" style:family="graphic">'
        f'<style:graphic-properties draw:fill="solid" draw:fill-color="#{deck.fill}"/></style:style>'
        '<style:style style:name="P" style:family="drawing-page"><style:drawing-page-properties draw:fill="solid" '
        f'draw:fill-color="#{deck.background}" presentation:visibility="{"hidden" if deck.hidden else "visible"}"/>'
        "</style:style>"
    )
    shapes = frame("Sales", 10, 'presentation:class="title" presentation:style-name="T"')
    shapes += frame("Approved", deck.left, 'draw:style-name="B"')
    notes = frame(deck.note, 0, 'presentation:class="notes"')
    page = f'<draw:page draw:style-name="P" draw:master-page-name="M">{shapes}'
    page += f"<presentation:notes>{notes}</presentation:notes></draw:page>"
    return open_document("presentation", page, automatic, common)
