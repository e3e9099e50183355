"""What is read from the streams of a binary Word file without the converter: its bare text, and its padding."""

import re
import struct
from collections.abc import Iterator
from itertools import pairwise

from dedup_assets.errors import UnreadableError

_WORD_97 = 0xC0
_COMPLEX, _ENCRYPTED, _SECOND_TABLE = 0x4, 0x100, 0x200
_PAGE_LIST_AT, _PIECE_TABLE_AT = 0x102, 0x1A2
_PAGE = 512
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, None, 3)
"""By the top three bits of a property's code. None where the operand states its size."""
_WITH_A_SIZE_OF_THEIR_OWN = (0xD608, 0xC615)
_ONE_BYTE_EACH = 1 << 30
_FIELD_MARK = re.compile("([\x13\x14\x15])")
_CONTROLS = (
    dict.fromkeys(range(0x20), "") | {0x9: "\t", 0xB: "\n", 0x1E: "-"} | dict.fromkeys(b"\x07\x0c\x0d\x0e", "\r")
)


def bare_paragraphs(streams: dict[str, bytes]) -> list[str]:
    """The text of the body, then of notes, headers, comments and text boxes ([MS-DOC] 2.4.1). A cell is a paragraph."""
    document = streams["WordDocument"]
    version, flags, start, end = struct.unpack_from("<2xH6xH12xII", document)
    if flags & _ENCRYPTED:
        raise UnreadableError("locked", "The Word file needs a password.")
    if version >= _WORD_97:
        text = "".join(_pieces(document, _table_stream(streams)))
    elif flags & _COMPLEX:
        raise UnreadableError("unknown_format", "It was written by the fast save of Word 95 or older.")
    else:
        text = document[start:end].decode("cp1252", "replace")
    return "".join(_without_instructions(text)).translate(_CONTROLS).split("\r")


def without_stray_bytes(streams: dict[str, bytes]) -> bytes:
    """The main stream with the padding after each paragraph's properties cleared ([MS-DOC] 2.9.174, PapxFkp).

    LibreOffice may leave a stray byte there. Word skips it, but the converter then refuses the whole file.
    """
    document = bytearray(streams["WordDocument"])
    for at, end in _padded_properties(streams["WordDocument"], _table_stream(streams)):
        while at + 2 < end and (code := struct.unpack_from("<H", document, at)[0]) not in _WITH_A_SIZE_OF_THEIR_OWN:
            at += 2 + (_OPERAND_SIZES[code >> 13] or 1 + document[at + 2])
        if at == end - 1:  # One byte can be no property.
            document[at] = 0
    return bytes(document)


def _padded_properties(document: bytes, table: bytes) -> Iterator[tuple[int, int]]:
    """Yields where the properties of each paragraph begin and end."""
    at, size = struct.unpack_from("<II", document, _PAGE_LIST_AT)
    count = (size - 4) // 8
    for page in {number * _PAGE for number in struct.unpack_from(f"<{count}I", table, at + 4 * count + 4)}:
        paragraphs = document[page + _PAGE - 1]
        for offset in set(document[page + 4 * paragraphs + 4 : page + 17 * paragraphs + 4 : 13]) - {0}:
            start = page + 2 * offset
            if not document[start]:  # Only this form has an even length, and so may be padded.
                yield start + 4, start + 2 + 2 * document[start + 1]


def _table_stream(streams: dict[str, bytes]) -> bytes:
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


def _without_instructions(text: str) -> Iterator[str]:
    """Drops the instructions of fields. Three marks begin a field, begin its result, and end it."""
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
