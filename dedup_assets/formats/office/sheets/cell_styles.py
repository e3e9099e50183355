"""The marks of a cell's font, alignment and borders, in one spelling for all spreadsheet formats."""

from dedup_assets.formats.model import Value
from dedup_assets.formats.office import marks as office_marks
from dedup_assets.formats.office.marks import ON
from dedup_assets.formats.writer import Marks

BLACK, WHITE = "000000", "ffffff"


def font(
    name: str, points: float, rgb: str | None, *, bold: bool, italic: bool, struck: bool, underline: str, shift: str
) -> Marks:
    """`underline` is `single`, `double` or another word; `shift` is `raised` or `lowered`. Both may be empty."""
    marks: dict[str, Value | None] = {
        **office_marks.font_marks(name),
        "size": points,
        "colour": office_marks.colour(rgb, BLACK),
        "bold": ON * bold,
        "italic": ON * italic,
        "struck": ON * struck,
        "underline": underline,
        "shift": shift,
    }
    return {kind: value for kind, value in marks.items() if value}


def layout(across: str, down: str, indent: int, degrees: int) -> Marks:
    """In Excel's words, in which `general` and `bottom` are the defaults."""
    marks = {
        "alignment": {"general": "", "center": "centre"}.get(across, across),
        "vertical alignment": "" if down == "bottom" else down,
        "steps of indent": str(indent or ""),
        "rotation": str(degrees or ""),
    }
    return {kind: value for kind, value in marks.items() if value}


def border(line: str, rgb: str | None) -> str:
    return "" if line == "none" else f"{line} {office_marks.colour(rgb, BLACK) or BLACK}"


def fill(rgb: str | None) -> str:
    return office_marks.colour(rgb, WHITE) or ""
