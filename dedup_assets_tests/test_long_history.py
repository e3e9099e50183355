"""The work for a new file must not grow with what is stored. SQLite counts the steps that each statement takes."""

from collections import Counter

import pytest
from sqlalchemy import event

from dedup_assets.actions.adding import Upload, Uploader
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import prose

STORED = 800
BILL = "Harbour Water Ltd\n\nINVOICE\n\nInvoice number: HW-{0}\nInvoice date: 3 May 2025\n\nTotal: GBP {0}.50\n"
MAIL = "From: a@example.org\nTo: b@example.org\nDate: Sat, 3 May 2025 10:00:00 +0000\nMessage-ID: <{0}@x>\n\n{1}"


def texts(numbers):
    for number in numbers:
        yield from (prose(number, 40), BILL.format(1_000 + number), MAIL.format(number, prose(-number, 40)))


def add_one_by_one(harness, numbers):
    for text in texts(numbers):
        for name in ("first", "copy"):
            Uploader(harness.home, "api").add([Upload(text.encode(), name=f"{name} {hash(text)}")])


def run_a_day(harness, numbers):
    harness.run(harness.manifest([{"text": text} for text in texts(numbers)], name=f"day {numbers[0]}"))


@pytest.mark.parametrize("ingest", [add_one_by_one, run_a_day])
def test_no_statement_reads_the_whole_history(tmp_path, ingest):
    harness, steps, most = Harness(tmp_path), Counter(), Counter()

    def count(connection, _cursor, statement, *_):
        def step():
            steps[statement] += 1
            most[statement] = max(most[statement], steps[statement])

        steps[statement] = 0
        connection.connection.set_progress_handler(step, 1)

    with harness.home:
        harness.run(harness.manifest([{"text": each, "received": "2025-05-03"} for each in texts(range(1, STORED))]))
        ingest(harness, [STORED])
        event.listen(harness.home.ledger.engine, "before_cursor_execute", count)
        ingest(harness, [STORED + 1])
    assert len(most) > 50
    assert not {statement: count for statement, count in most.items() if count > 3 * STORED}
