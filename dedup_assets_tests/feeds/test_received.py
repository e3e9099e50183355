from datetime import date
from zoneinfo import ZoneInfo

import pytest

from dedup_assets.feeds.manifest.received import ReceivedDateParser, UnclearDateError

MARCH_2 = date(2026, 3, 2)


def day(cell, locale=None, column=(), zone="UTC"):
    return ReceivedDateParser(ZoneInfo(zone), locale, lambda: [cell, *column]).day(cell)


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-03-02", "2026/3/2", "2026.03.02", "20260302", "20260302101500", "2026年3月2日", "02.03.2026", "2.3.26"),
        *("2 Mar 2026", "02-MAR-26", "March 2nd, 2026", "Monday, March 2, 2026", "2. März 2026", "2 de marzo de 2026"),
        *("02Mar2026", "2 marca 2026", "2026년 3월 2일", "Mon Mar  2 10:00:00 2026"),
        *("2026-03-02 23:59", "2026-03-02T10:00:00Z", "Mon, 02 Mar 2026 10:00:00 +0100", "2.3.2026 11:30 PM"),
        *("46083", 46083.5, 1772445600, "1772445600000", 20260302, MARCH_2),
    ],
)
def test_usual_spellings(cell):
    assert day(cell) == MARCH_2


@pytest.mark.parametrize(
    "cell", ["2026-03-01T23:30:00Z", "Mar 1 2026 18:30 EST", "Mar 2 2026 00:30 GMT+0100", 1772407800]
)
def test_a_moment_falls_on_the_day_of_our_time_zone(cell):
    assert (day(cell), day(cell, zone="Europe/Berlin")) == (date(2026, 3, 1), MARCH_2)


def test_the_order_of_day_and_month_is_settled_by_the_column_or_the_locale():
    assert day("02/03/2026", column=["25/03/2026"]) == day("02/03/2026", "en_GB") == day("2-3-26", "nl") == MARCH_2
    assert day("03/02/2026", column=["3/25/2026"]) == day("3/2/26 9:15 AM", "en-US") == MARCH_2
    assert day("26/03/02", "ja_JP") == MARCH_2


@pytest.mark.parametrize(
    ("cell", "locale", "column"),
    [
        *((cell, None, ()) for cell in ("02/03/2026", "2 3 2026", "March 2026", "2026", "2026-02-30", "soon", True)),
        ("02/03/2026", "en", ()),
        ("02/03/2026", "en_CA", ()),
        ("02/03/2026", None, ["25/03/2026", "03/25/2026"]),
    ],
)
def test_nothing_is_guessed(cell, locale, column):
    with pytest.raises(UnclearDateError):
        day(cell, locale, column)


def test_a_row_with_an_unclear_date_is_taken_and_the_message_names_line_value_and_fix(manifest, caplog):
    (item,) = manifest("text,received\n\na,01/02/2026\n").listing()
    assert (item.data, item.day, item.flags, item.metadata["received"]) == (b"a", None, ("unclear_date",), "01/02/2026")
    assert all(part in caplog.text for part in ("feed.csv, line 3", "01/02/2026", "locale"))


def test_a_later_row_settles_an_earlier_one(manifest):
    first, _ = manifest("text,received\na,02/03/2026\nb,31/03/2026\n").listing()
    assert first.day == MARCH_2
