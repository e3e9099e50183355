"""The bare text of a binary Word file, from its table of pieces ([MS-DOC] 2.4.1)."""

import re
import struct
from collections.abc import Iterator
from itertools import pairwise

from dedup_assets.errors import UnreadableError

_WORD_97 = 0xC0
_COMPLEX, _ENCRYPTED, _SECOND_TABLE = 0x4, 0x100, 0x200
_PIECE_TABLE_AT = 0x1A2
_ONE_BYTE_EACH = 1 << 30
_FIELD_MARK = re.compile("([\x13\x14\x15])")
_CONTROLS = (
    dict.fromkeys(range(0x20), "") | {0x9: "\t", 0xB: "\n", 0x1E: "-"} | dict.fromkeys(b"\x07\x0c\x0d\x0e", "\r")
)


def paragraphs_of(streams: dict[str, bytes]) -> list[str]:
    """Of the body, then of notes, headers, comments and text boxes. Each cell is one."""
    document = streams["WordDocument"]
    version, flags, start, end = struct.unpack_from("<2xH6xH12xII", document)
    if flags & _ENCRYPTED:
        raise UnreadableError("locked", "The Word file needs a password.")
    if version >= _WORD_97:
        text = "".join(_pieces(document, table_stream(streams)))
    elif flags & _COMPLEX:
        raise UnreadableError("unknown_format", "It was written by the fast save of Word 95 or older.")
    else:
        text = document[start:end].decode("cp1252", "replace")
    return "".join(_shown(text)).translate(_CONTROLS).split("\r")


def table_stream(streams: dict[str, bytes]) -> bytes:
    (flags,) = struct.unpack_from("<10xH", streams["WordDocument"])
    return streams["1Table" if flags & _SECOND_TABLE else "0Table"]


def _pieces(document: bytes, table: bytes) -> Iterator[str]:
    (at,) = struct.unpack_from("<I", document, _PIECE_TABLE_AT)
    while table[at] == 1:  # formatting that a fast save has left
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = (struct.unpack_from("<I", table, at + 1)[0] - 4) // 12
    positions = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    if list(positions) != sorted(positions) or positions[-1] > len(document):
        raise UnreadableError("damaged", "The Word file's table of its text is damaged.")
    for number, (start, end) in enumerate(pairwise(positions)):
        (offset,) = struct.unpack_from("<2xI", table, at + 9 + 4 * count + 8 * number)
        if offset & _ONE_BYTE_EACH:
            offset = (offset - _ONE_BYTE_EACH) // 2
            yield document[offset : offset + end - start].decode("cp1252", "replace")
        else:
            yield document[offset : offset + 2 * (end - start)].decode("utf-16-le", "replace")


def _shown(text: str) -> Iterator[str]:
    """Without the instructions of fields. Three marks begin a field, begin its result, and end it."""
    in_instruction: list[bool] = []
    for piece in _FIELD_MARK.split(text):
        if piece == "\x13":
            in_instruction.append(True)
        elif piece == "\x14" and in_instruction:
            in_instruction[-1] = in_instruction[-2:-1] == [True]
        elif piece == "\x15" and in_instruction:
            in_instruction.pop()
        elif in_instruction[-1:] != [True]:
            yield piece
