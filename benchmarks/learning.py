"""Measures what one correction teaches: `python -m benchmarks.learning [FOLDER]`.

It takes the tests' layouts, or a folder of invoices with a `truth.csv`. Each is corrected, and a next invoice is made
of it, with another number, another year and doubled amounts. A neighbour's has other digits in its addresses, contacts
and accounts too, and must not take the supplier's name. "blind" withholds all that the page reader found.
"""

import csv
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path

from msgspec.structs import replace

from dedup_assets.invoices import FieldOrigin, Invoice, read_invoice
from dedup_assets.invoices.amounts import find_figures
from dedup_assets.invoices.invoice import FieldSource
from dedup_assets.invoices.learning.learned import issuer_key
from dedup_assets.invoices.learning.lessons import Lesson, make_lesson
from dedup_assets.invoices.learning.reading import read_by_lessons
from dedup_assets.invoices.learning.sheet import Sheet
from dedup_assets.invoices.spelling import compact
from dedup_assets.records import Structure
from dedup_assets.text.dates import find_dates
from dedup_assets.text.folding import fold
from dedup_assets_tests.invoices.builders import LAYOUTS, layout, printed, structure

FIELDS = ("supplier", "number", "issued_on", "total_minor", "currency")


def samples(folder: Path | None) -> Iterator[tuple[str, Structure, Invoice]]:
    if folder:
        with (folder / "truth.csv").open(encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if all(map(row.get, FIELDS))]
        files = [(row["file"], (folder / row["file"]).read_bytes(), [row[field] for field in FIELDS]) for row in rows]
    else:
        files = [(path.stem, printed(layout(path)[1]), layout(path)[0][:5]) for path in LAYOUTS]
    for name, data, (supplier, number, day, total, currency) in files:
        right = Invoice(supplier=supplier, number=number.upper(), issued_on=date.fromisoformat(day))
        yield name, structure(data), replace(right, total_minor=int(total), currency=currency)


def rewritten(file: Structure, change: Callable[[str], str]) -> Structure:
    blocks = [replace(block, text="\n".join(map(change, block.text.split("\n")))) for block in file.blocks]
    return replace(file, blocks=blocks, embedded_xml=[], payment_codes=[])


def following(file: Structure, right: Invoice) -> tuple[Structure, Invoice]:
    assert right.number and right.issued_on and right.total_minor
    number = re.sub(r"\d(?=\D*$)", lambda digit: str(int(digit[0]) % 9 + 1), right.number)
    old = re.compile(rf"(?<!\d)(?<!\d[.,]){re.escape(right.number)}(?![.,]?\d)", re.IGNORECASE)
    # Whole amounts cannot be told from other numbers, so a total without decimals stays.
    doubles = any(abs(each.value()) * 100 == abs(right.total_minor) for each in _prices(file))

    def change(line: str) -> str:
        days = [] if old.search(line) and find_dates(fold(number)) else find_dates(fold(line))
        for day in days:
            year = f"{min(day.readings).year % 100:02}"
            written = line[day.start : day.end]
            at = day.start + (written.find(f"20{year}") + 2 if f"20{year}" in written else written.rfind(year))
            line = f"{line[:at]}{int(year) + 1:02}{line[at + 2 :]}"
        for figure in reversed(find_figures(fold(line)) if doubles else []):
            if figure.decimal_mark and not any(day.start <= figure.start < day.end for day in days):
                doubled = f"{abs(figure.value()) * Decimal(2):.2f}".replace(".", figure.decimal_mark)
                line = line[: figure.start] + doubled + line[figure.start + len(figure.digits) :]
        return old.sub(number, line)

    day = right.issued_on.replace(year=right.issued_on.year + 1)
    return rewritten(file, change), replace(
        right, number=number, issued_on=day, total_minor=right.total_minor << doubles
    )


def _prices(file: Structure) -> list:
    return [each for block in file.blocks for each in find_figures(fold(block.text)) if each.decimal_mark]


def neighbours(line: str) -> str:
    is_value = find_dates(fold(line)) or any(each.decimal_mark for each in find_figures(fold(line)))
    return line if is_value else line.translate(str.maketrans("123456789", "234567891")).replace("@", "@x")


def sheet_of(file: Structure, *, blind: bool) -> Sheet | None:
    read = read_invoice(file)
    if read and blind:
        read = replace(read, **dict.fromkeys(FIELDS), places={}, unsure=())
    return Sheet.of(file, read) if read else None


def wrong(read: Invoice, right: Invoice) -> list[str]:
    return [each for each in FIELDS if compact(str(getattr(read, each))) != compact(str(getattr(right, each)))]


def reread(sheet: Sheet | None, key: str, lesson: Lesson) -> Invoice:
    learned = read_by_lessons(sheet, {1: lesson}) if sheet and issuer_key(sheet.invoice) == key else None
    read = sheet.invoice if sheet else Invoice()
    return learned.laid_over(read) if learned else read


def measure(files: list[tuple[str, Structure, Invoice]], *, blind: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    for name, file, right in files:
        if (sheet := sheet_of(rewritten(file, str), blind=blind)) is None:
            continue
        read = sheet.invoice
        if not (typed := {*wrong(read, right), *(each for each in FIELDS if not read.sure(each))}):
            continue
        places = dict.fromkeys(typed, FieldSource(FieldOrigin.REVIEWER))
        corrected = replace(read, **{each: getattr(right, each) for each in typed}, places=places, unsure=())
        key, lesson = issuer_key(read), make_lesson(sheet, corrected)
        next_file, next_right = following(file, right)
        next_sheet, began = sheet_of(next_file, blind=blind), time.process_time()
        result = reread(next_sheet, key, lesson)
        counts["microseconds"] += int((time.process_time() - began) * 1e6)
        mistakes = list(filter(result.sure, wrong(result, next_right)))
        open_fields = [each for each in FIELDS if not result.sure(each)]
        other = reread(sheet_of(rewritten(next_file, neighbours), blind=blind), key, lesson).places.get("supplier")
        taken = other is not None and other.origin is FieldOrigin.LEARNED
        counts.update(corrected=1, right_and_sure=not (mistakes or open_fields), wrong_and_sure=bool(mistakes))
        counts.update(name_taken=taken and not lesson.is_name_printed)
        if mistakes or open_fields:
            print(f"  {name}: wrong {mistakes}, open {open_fields}")
    return counts


if __name__ == "__main__":
    loaded = list(samples(Path(sys.argv[1]) if sys.argv[1:] else None))
    for withheld in (False, True):
        print("blind" if withheld else "as read", dict(measure(loaded, blind=withheld)))
