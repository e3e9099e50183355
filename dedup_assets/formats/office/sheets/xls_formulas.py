"""Spells the formulas of an XLS file, which stores them as tokens in postfix order."""

from collections.abc import Sequence
from struct import calcsize, unpack_from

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


def spelled(tokens: bytes, cell: tuple[int, int], sheets: Sequence[str | None], names: Sequence[str]) -> str | None:
    """None if it has arrays, other files or anything else that is not known. `sheets` are those it may refer to."""
    try:
        return _Formula(tokens, cell, sheets, names).spelled()
    except (LookupError, ValueError):
        return None


class _Formula:
    def __init__(
        self, tokens: bytes, cell: tuple[int, int], sheets: Sequence[str | None], names: Sequence[str]
    ) -> None:
        self._tokens, self._cell, self._sheets, self._names = tokens, cell, sheets, names
        self._at = 0
        self._stack: list[str] = []

    def spelled(self) -> str:
        while self._at < len(self._tokens):
            token = self._next("B")
            # An operand comes in three kinds, by how its value is used. They are spelled alike.
            if (text := self._token(token if token < 0x20 else token & 0x1F | 0x20)) is not None:
                self._stack.append(text)
        (whole,) = self._stack
        return whole

    def _bytes(self, count: int) -> bytes:
        self._at += count
        if self._at > len(self._tokens):
            raise ValueError("The formula is cut off.")
        return self._tokens[self._at - count : self._at]

    def _next(self, kind: str = "H") -> int:
        return int.from_bytes(self._bytes(calcsize(kind)), "little")

    def _operands(self, count: int) -> list[str]:
        return [self._stack.pop() for _ in range(count)][::-1]

    def _token(self, token: int) -> str | None:
        if token in _OPERATORS:
            return _OPERATORS[token].join(self._operands(2))
        if token in _AROUND:
            return _AROUND[token].format(self._stack.pop())
        if token == _HINT:  # Jumps and spaces change nothing.
            kind, count = self._next("B"), self._next()
            self._bytes(2 * count + 2 if kind & _HINT_CHOOSE else 0)
            return f"SUM({self._stack.pop()})" if kind & _HINT_SUM else None
        if token in (_CALL, _CALL_WITH_COUNT):
            stated = self._next("B") if token == _CALL_WITH_COUNT else None
            name, least, *_ = func_defs[self._next()]
            return f"{name}({','.join(self._operands(least if stated is None else stated))})"
        if token in (_SHEET_CELL, _SHEET_AREA):
            if (sheet := self._sheets[self._next()]) is None:
                raise LookupError("It refers to another file, or to several sheets.")
            return "'" + sheet.replace("'", "''") + "'!" + self._cells(1 + (token == _SHEET_AREA), False)
        if token in (_CELL, _AREA, _SHARED_CELL, _SHARED_AREA):
            return self._cells(1 + (token in (_AREA, _SHARED_AREA)), token >= _SHARED_CELL)
        return self._constant(token)

    def _constant(self, token: int) -> str:
        if token == _STRING:
            count, is_wide = self._next("B"), self._next("B") & 1
            text = self._bytes(count << is_wide).decode("utf-16-le" if is_wide else "latin-1")
            return '"' + text.replace('"', '""') + '"'
        return {
            _MISSING: lambda: "",
            _ERROR: lambda: error_text_from_code[self._next("B")],
            _BOOLEAN: lambda: "TRUE" if self._next("B") else "FALSE",
            _INTEGER: lambda: str(self._next()),
            _NUMBER: lambda: number_formats.general(unpack_from("<d", self._bytes(8))[0]),
            _NAME: lambda: self._names[self._next("I") - 1],
        }[token]()

    def _cells(self, corners: int, from_here: bool) -> str:
        """A formula that cells share counts its relative references from the cell."""
        rows, columns = ([self._next() for _ in range(corners)] for _ in range(2))
        spelled = []
        for row, column in zip(rows, columns, strict=True):
            moves_down, moves_across = bool(column & _RELATIVE_ROW), bool(column & _RELATIVE_COLUMN)
            top = (row + self._cell[0] * (from_here and moves_down)) % ROWS
            left = (column + self._cell[1] * (from_here and moves_across)) % COLUMNS
            spelled.append(("$" * (not moves_across) + column_name(left), "$" * (not moves_down) + str(top + 1)))
        whole_columns = rows == [0, ROWS - 1] and not from_here
        return ":".join(column if whole_columns else column + row for column, row in spelled)
