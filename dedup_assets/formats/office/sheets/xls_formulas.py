"""Decompiles the formulas of an XLS file, which stores them as tokens in postfix order.

xlrd's own decompiler drops brackets that matter, as in `A1-(B1-C1)`.
"""

import io
import struct
from collections.abc import Sequence

from xlrd import error_text_from_code
from xlrd.formula import func_defs

from dedup_assets.formats.office.sheets import number_formats
from dedup_assets.formats.office.sheets.grid import column_name

ROWS, COLUMNS = 65_536, 256

_OPERATORS = dict(enumerate(("+", "-", "*", "/", "^", "&", "<", "<=", "=", ">=", ">", "<>", " ", ",", ":"), 0x03))
_AROUND = {0x12: "+{}", 0x13: "-{}", 0x14: "{}%", 0x15: "({})"}
_MISSING, _STRING, _HINT, _ERROR, _BOOLEAN, _INTEGER, _NUMBER = 0x16, 0x17, 0x19, 0x1C, 0x1D, 0x1E, 0x1F
_CALL, _CALL_WITH_COUNT, _NAME = 0x21, 0x22, 0x23
_CELL, _AREA, _SHARED_CELL, _SHARED_AREA, _SHEET_CELL, _SHEET_AREA = 0x24, 0x25, 0x2C, 0x2D, 0x3A, 0x3B
_HINT_CHOOSE, _HINT_SUM = 0x04, 0x10
_RELATIVE_COLUMN, _RELATIVE_ROW = 0x4000, 0x8000


class _Tokens(io.BytesIO):
    def take(self, layout: str = "H") -> int:
        number: int = struct.unpack(f"<{layout}", self.read(struct.calcsize(f"<{layout}")))[-1]
        return number


def decompile(data: bytes, cell: tuple[int, int], sheets: Sequence[str | None], names: Sequence[str]) -> str | None:
    """None if the formula has arrays, other files or anything else unknown. `sheets` are those it may refer to."""
    tokens, stack = _Tokens(data), list[str]()

    def operands(count: int) -> list[str]:
        return [stack.pop() for _ in range(count)][::-1]

    try:
        while tokens.tell() < len(data):
            # An operand comes in three kinds, by how its value is used. They are spelled alike.
            token = token if (token := tokens.take("B")) < 0x20 else token & 0x1F | 0x20
            if token in _OPERATORS:
                stack.append(_OPERATORS[token].join(operands(2)))
            elif token in _AROUND:
                stack.append(_AROUND[token].format(stack.pop()))
            elif token == _HINT:  # Jumps and spaces change nothing.
                kind, count = tokens.take("B"), tokens.take()
                if kind & _HINT_CHOOSE:
                    tokens.take(f"{count + 1}H")
                if kind & _HINT_SUM:
                    stack.append(f"SUM({stack.pop()})")
            elif token in (_CALL, _CALL_WITH_COUNT):
                given = tokens.take("B") if token == _CALL_WITH_COUNT else None
                name, least, *_ = func_defs[tokens.take()]
                stack.append(f"{name}({','.join(operands(least if given is None else given))})")
            elif token in (_SHEET_CELL, _SHEET_AREA):
                if (sheet := sheets[tokens.take()]) is None:
                    return None
                stack.append(_quoted(sheet, "'") + "!" + _reference(tokens, token == _SHEET_AREA, None))
            elif token in (_CELL, _AREA, _SHARED_CELL, _SHARED_AREA):
                origin = cell if token >= _SHARED_CELL else None
                stack.append(_reference(tokens, token in (_AREA, _SHARED_AREA), origin))
            else:
                stack.append(_constant(token, tokens, names))
    except (LookupError, ValueError, struct.error):
        return None
    return stack[0] if len(stack) == 1 else None


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote


def _constant(token: int, tokens: _Tokens, names: Sequence[str]) -> str:
    if token == _STRING:
        count, is_wide = tokens.take("B"), tokens.take("B") & 1
        (text,) = struct.unpack(f"{count << is_wide}s", tokens.read(count << is_wide))
        return _quoted(text.decode("utf-16-le" if is_wide else "latin-1"), '"')
    return {
        _MISSING: lambda: "",
        _ERROR: lambda: error_text_from_code[tokens.take("B")],
        _BOOLEAN: lambda: "TRUE" if tokens.take("B") else "FALSE",
        _INTEGER: lambda: str(tokens.take()),
        _NUMBER: lambda: number_formats.general(*struct.unpack("<d", tokens.read(8))),
        _NAME: lambda: names[tokens.take("I") - 1],
    }[token]()


def _reference(tokens: _Tokens, is_area: bool, origin: tuple[int, int] | None) -> str:
    """A formula that cells share counts its relative references from the cell, which is then the `origin`."""
    rows, columns = ([tokens.take() for _ in range(1 + is_area)] for _ in range(2))
    corners, (top, left) = [], origin or (0, 0)
    for row, column in zip(rows, columns, strict=True):
        moves = bool(column & _RELATIVE_COLUMN)
        across = "$" * (not moves) + column_name((column + left * moves) % COLUMNS)
        down = str((row + top) % ROWS + 1) if column & _RELATIVE_ROW else f"${row + 1}"
        corners.append(across if rows == [0, ROWS - 1] and not origin else across + down)
    return ":".join(corners)
