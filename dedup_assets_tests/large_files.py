"""One seeded table, written as each kind of file that has very many small parts."""

import io
import json
import random
import struct
import zipfile
from collections.abc import Callable

from dedup_assets_tests.formats import office_files
from dedup_assets_tests.formats.office import sheet_files

Rows = list[list[int]]
COLUMNS = 10
_XLS_ROWS = 65_000
"""A sheet has room for no more."""


def _csv(rows: Rows) -> str:
    return "".join(f"{','.join(map(str, row))}\n" for row in rows)


def _objects(rows: Rows) -> list[str]:
    return [json.dumps({f"c{column}": value for column, value in enumerate(row)}) for row in rows]


def _marked_up(rows: Rows, row: str, cell: str) -> str:
    return "".join(row.format("".join(map(cell.format, values))) for values in rows)


def _xls(rows: Rows) -> bytes:
    cells = (
        sheet_files.record(0x203, "3Hd", row, column, 15, value)
        for row, values in enumerate(rows[:_XLS_ROWS], 3)
        for column, value in enumerate(values)
    )
    return _compound_file("Workbook", sheet_files.xls_stream(sheet_files.Book(), in_sheet=b"".join(cells)))


def _compound_file(name: str, stream: bytes) -> bytes:
    """An OLE file with one long stream, in sectors of 4,096 bytes: the stream, the directory, then their table."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE
    count = len(stream) // 4096 + 1
    tables = range(count + 1, count + 2 + count // 1000)

    def entry(name: str, kind: int, child: int, start: int, size: int) -> bytes:
        fields = name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, free, free, child, start, size
        return struct.pack("<64sHBB3I36xIQ", *fields)

    def numbers(values: list[int], size: int) -> bytes:
        return struct.pack(f"<{len(values)}I", *values).ljust(size, b"\xff")

    fields = 0x3E, 4, 0xFFFE, 12, 6, 1, len(tables), count, 0, 4096, end, 0, end, 0
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x9I", *fields) + numbers([*tables], 436)
    directory = entry("Root Entry", 5, 1, end, 0) + entry(name, 2, free, 0, 4096 * count)
    table = numbers([*range(1, count), end, end, *[0xFFFFFFFD] * len(tables)], 4096 * len(tables))
    return header.ljust(4096, b"\0") + stream.ljust(4096 * count, b"\0") + directory.ljust(4096, b"\0") + table


_ODS_CELL = '<table:table-cell office:value-type="float" office:value="{0}"><text:p>{0}</text:p></table:table-cell>'
KINDS: dict[str, Callable[[Rows], str | bytes]] = {
    "table.csv": _csv,
    "table.xlsx": lambda rows: office_files.xlsx(_marked_up(rows, "<row>{}</row>", "<c><v>{}</v></c>")),
    "table.ods": lambda rows: sheet_files.ods(_marked_up(rows, "<table:table-row>{}</table:table-row>", _ODS_CELL)),
    "table.xls": _xls,
    "table.md": lambda rows: _marked_up([range(COLUMNS), ["---"] * COLUMNS, *rows], "|{}\n", " {} |"),
    "table.html": lambda rows: f"<html><table>{_marked_up(rows, '<tr>{}</tr>', '<td>{}</td>')}</table></html>\n",
    "objects.json": lambda rows: f"[{', '.join(_objects(rows))}]\n",
    "arrays.json": lambda rows: f"{rows}\n",
    "objects.jsonl": lambda rows: "\n".join(_objects(rows)) + "\n",
    "records.xml": lambda rows: f"<rows>{_marked_up(rows, '<record>{}</record>', '<value>{}</value>')}</rows>\n",
    "lines.log": lambda rows: _marked_up(rows, "{}", "INFO  job #{} done\n"),
    "paragraphs.txt": lambda rows: _marked_up(rows, "{}", "Item {}.\n\n"),
}


def large_file(name: str, size: int, seed: int = 1) -> bytes:
    """Returns a file of about this size when unpacked. Its numbers have up to six digits."""

    def written(count: int) -> bytes:
        chance = random.Random(seed)
        made = KINDS[name]([chance.choices(range(10**6), k=COLUMNS) for _ in range(count)])
        return made.encode() if isinstance(made, str) else made

    return written(size * 200 // (unpacked_size(written(400)) - unpacked_size(written(200))))


def unpacked_size(data: bytes) -> int:
    if not data.startswith(b"PK"):
        return len(data)
    return sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist())


def resaved(data: bytes) -> bytes:
    """Returns other bytes with the same content: a workbook gets padding at its end, and a text Windows' line ends."""
    return data + bytes(4096) if data.startswith((b"PK", b"\xd0\xcf")) else data.replace(b"\n", b"\r\n")
