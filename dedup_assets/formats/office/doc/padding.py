"""Clears the padding after a paragraph's properties ([MS-DOC] 2.9.174, PapxFkp).

LibreOffice may leave a stray byte there. Word skips it, but the converter then refuses the whole file.
"""

import struct
from collections.abc import Iterator

_PAGE = 512
_LIST_OF_PAGES_AT = 0x102
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, None, 3)
"""By the top three bits of a property's code. None where the operand states its size."""
_WITH_A_SIZE_OF_THEIR_OWN = (0xD608, 0xC615)


def without_stray_bytes(document: bytes, table: bytes) -> bytes:
    cleared = bytearray(document)
    for start, end in _properties(document, table):
        at = start
        while at + 2 < end and (code := struct.unpack_from("<H", document, at)[0]) not in _WITH_A_SIZE_OF_THEIR_OWN:
            at += 2 + (_OPERAND_SIZES[code >> 13] or 1 + document[at + 2])
        if at == end - 1:  # One byte can be no property.
            cleared[at] = 0
    return bytes(cleared)


def _properties(document: bytes, table: bytes) -> Iterator[tuple[int, int]]:
    """Where those of each paragraph begin and end."""
    at, size = struct.unpack_from("<II", document, _LIST_OF_PAGES_AT)
    count = (size - 4) // 8
    for page in {number * _PAGE for number in struct.unpack_from(f"<{count}I", table, at + 4 * count + 4)}:
        paragraphs = document[page + _PAGE - 1]
        for offset in set(document[page + 4 * paragraphs + 4 : page + 17 * paragraphs + 4 : 13]) - {0}:
            start = page + 2 * offset
            if not document[start]:  # Only this form has an even length, and so may be padded.
                yield start + 4, start + 2 + 2 * document[start + 1]
