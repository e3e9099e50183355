"""The header and footer of an OpenDocument sheet, in Excel's spelling."""

from dedup_assets.formats.office.odf import marks
from dedup_assets.formats.office.odf.package import attributes
from dedup_assets.formats.office.odf.styles import Styles
from dedup_assets.formats.office.ooxml import Element, local_name
from dedup_assets.formats.office.sheets.workbook import Workbook
from dedup_assets.records import Kind

_CODES = {
    "region-left": "&L",
    "region-center": "&C",
    "region-right": "&R",
    "page-number": "&P",
    "page-count": "&N",
    "sheet-name": "&A",
    "date": "&D",
    "time": "&T",
    "title": "&F",
    "file-name": "&Z&F",
    "s": " ",
    "tab": "\t",
    "line-break": "\n",
}
_TYPE = {"font", "size", "bold", "italic"}


def write_margins(common: Element | None, master: str | None, book: Workbook) -> None:
    """`common` is the root of `styles.xml`, and `master` names the sheet's page style there."""
    if common is None:
        return
    for page in common.iter("{*}master-page"):
        if attributes(page).get("name") != (master or "Default"):
            continue
        styles = Styles(None, common)
        for margin in page:
            if attributes(margin).get("display") != "false":
                name = local_name(margin.tag)
                if name not in ("header", "footer"):
                    book.writer.unknown(f"the element {name}")
                book.margin(Kind.HEADER if name.startswith("header") else Kind.FOOTER, _code(margin, styles, book))


def _code(element: Element, styles: Styles, book: Workbook) -> str:
    pieces = [(element.text or "").replace("&", "&&")]
    for child in element:
        name, stated = local_name(child.tag), attributes(child)
        if marks.text_marks(styles.of("text", stated.get("style-name"), "text")).keys() - _TYPE:
            book.writer.unknown("a colour or an effect in a header or footer")
        if name not in (*_CODES, "p", "span") or stated.get("fixed") == "true":
            book.writer.unknown(f"the element {name}")
        breaks = name == "p" and child.getnext() is not None
        is_field = name in _CODES and not name.startswith("region")
        pieces += [_CODES.get(name, ""), "" if is_field else _code(child, styles, book), "\n" * breaks]
        pieces.append((child.tail or "").replace("&", "&&"))
    return "".join(pieces)
