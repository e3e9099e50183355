from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.text.dates import DateOrder, parse_date
from dedup_assets.text.folding import fold


@pytest.mark.parametrize(
    "text",
    [
        *("2026-08-04", "2026-08-04T10:00:00Z", "20260804", "4.8.2026", "04. 08. 26", "4th August 2026", "04-Aug-26"),
        *("Aug. 4, 2026", "Tuesday, August 4th, 2026", "4 août 2026", "4 de agosto de 2026", "4 sierpnia 2026"),
        *("2026年8月4日", "04.08.202613:05"),
    ],
)
def test_date_spellings(text):
    assert parse_date(text, None) == date(2026, 8, 4)


@pytest.mark.parametrize("text", ["04/08/2026", "August 2026", "31.02.2026", "4 Jui 2026", "1.2.3.2026", ""])
def test_a_date_is_never_guessed(text):
    assert parse_date(text, None) is None


def test_an_order_settles_only_what_is_ambiguous():
    assert parse_date("04/08/2026", DateOrder.MONTH_FIRST) == date(2026, 4, 8)
    assert parse_date("14/08/2026", DateOrder.MONTH_FIRST) == date(2026, 8, 14)


@settings(derandomize=True, max_examples=200)
@given(st.text())
def test_folding_keeps_positions(text):
    assert len(fold(text)) == len(text)
