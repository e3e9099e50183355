"""The records of an XLS file: which of them are known, and what xlrd leaves unread in them."""

from collections.abc import Iterator
from struct import pack, unpack_from
from typing import NamedTuple

BEGIN, END, CONTINUE, PASSWORD, AUTHOR = 0x0809, 0x000A, 0x003C, 0x002F, 0x005C
FORMULA, SHARED_FORMULA, HEADER, FOOTER, OBJECT, TEXT_BOX = 0x0006, 0x04BC, 0x0014, 0x0015, 0x005D, 0x01B6
SHEET, SHEET_REFERENCES, STYLE_EXTENSION = 0x0085, 0x0017, 0x087D

_MODELLED = (
    "0006 000a 0014 0015 0017 0018 0022 0031 003c 0042 007d 0085 0092 00bd 00be 00e0 00e5 00fc 00fd 01b8 0201 0203 "
    "0204 0205 0207 0208 027e 041e 04bc 0809 087d"
)
_INERT = (
    # Who saved it with what, indexes, and lists of styles to choose from.
    "005c 008c 009c 00c1 00d7 00e1 00e2 00ff 013d 0160 0161 01ba 01c0 01c1 0200 020b 0293 0863 087c 088e 0892 0896 "
    "089b 088c 08a3 105c "
    # Settings for calculating and saving.
    "000c 000d 000e 000f 0010 0011 0040 005f 00da 01b7 089a "
    # The window, and the buttons of a filter.
    "001d 003d 0041 0080 0081 0099 009d 00a0 00ef 088b 08c8 "
    # The printed page.
    "001a 001b 0026 0027 0028 0029 002a 002b 004d 0082 0083 0084 00a1 "
    # What protection would allow, were it on; and the frame of drawings, each of which also has an object.
    "0867 00eb 00ec"
)
_KNOWN = frozenset(int(each, 16) for each in f"{_MODELLED} {_INERT}".split())
_SWITCHES = (0x0012, 0x0013, 0x0019, 0x0063, 0x008D, 0x00DD, 0x01AF, 0x01BC)
"""Protection, and the hiding of drawings. They are inert while they are off."""
_WINDOW, _BOOK, _MORE_MARGINS, _ROW_DEFAULTS, _COLUMN_DEFAULT = 0x023E, 0x01AE, 0x089C, 0x0225, 0x0055
_SHOWS_FORMULAS, _SHOWS_ZEROS, _RIGHT_TO_LEFT = 0x01, 0x10, 0x40
_THIS_FILE = b"\x01\x04"
_BLACK_TEXT, _FONT_SCHEME = bytes.fromhex("0d0014000300000001000000"), b"\x0e\x00"


class BiffRecord(NamedTuple):
    kind: int
    data: bytes

    @property
    def is_known(self) -> bool:
        kind, data = self
        first = int.from_bytes(data[:2], "little")
        if kind in _SWITCHES:
            return not any(data)
        if kind == _WINDOW:
            return first & (_SHOWS_FORMULAS | _SHOWS_ZEROS | _RIGHT_TO_LEFT) == _SHOWS_ZEROS
        if kind == _BOOK:
            return data[2:] == _THIS_FILE
        if kind == _MORE_MARGINS:  # for the first page, or for even ones
            return len(data) == 38 and not data[28] & 0x03
        if kind == _ROW_DEFAULTS:
            return not first & 0x02 and int.from_bytes(data[2:], "little") >= 60
        return bool(first) if kind == _COLUMN_DEFAULT else kind in _KNOWN


def records(stream: bytes, at: int = 0) -> Iterator[BiffRecord]:
    """Yields the records of the workbook itself, or of the sheet that begins here, with those of its charts."""
    depth = 0
    while at + 4 <= len(stream):
        kind, size = unpack_from("<HH", stream, at)
        yield BiffRecord(kind, stream[at + 4 : at + 4 + size])
        at += 4 + size
        depth += (kind == BEGIN) - (kind == END)
        if depth <= 0:
            return


def record_text(data: bytes) -> str:
    """Decodes characters whose first byte tells whether they are wide."""
    return data[1:].decode("utf-16-le" if data[:1] == b"\x01" else "latin-1", "replace")


def extended_style(data: bytes) -> int | None:
    """The style to which this record gives what the old one cannot state, such as a colour outside the palette."""
    index, _, count = unpack_from("<HHH", data, 14)
    at = 20
    for _ in range(count):
        if not data.startswith((_BLACK_TEXT, _FONT_SCHEME), at):
            return int(index)
        at += unpack_from("<H", data, at + 2)[0]
    return None


def without_author(stream: bytes) -> bytes:
    author = next((pack("<HH", kind, len(data)) + data for kind, data in records(stream) if kind == AUTHOR), b"")
    return stream.replace(author, b"", 1)
