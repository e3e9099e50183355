import random

import pytest

from dedup_assets.text.notices import NoticeDetector
from dedup_assets_tests.makers import prose


def framed(text):
    return f"{prose('navigation', 400)}\n\n{text}\n\n{prose('footer', 200)}"


def letters(i):
    return "".join(random.Random(i).choices("abcdefghij", k=12))


def chinese(i):
    return "".join(chr(0x4E00 + each) for each in random.Random(i).choices(range(2000), k=200))


def prices(i, day=0):
    return f"The price of this article in our shop is {i * 7 + day}.50 euros, and {i + day} are in stock."


def short(i):
    return prose(i, 12)


NOTICES = {
    "identical": (prose, lambda i: "Forbidden"),
    "with an id of letters": (prose, lambda i: f"Access denied. Your reference is {letters(i)}"),
    "with the address": (short, lambda i: f"Sign in to continue to https://example.com/{letters(i)} or go back."),
    "with the title": (prose, lambda i: f"{prose(i, 5)}\n\nThis article is for subscribers. Sign in or register."),
    "inside the frame": (lambda i: framed(prose(i, 30)), lambda i: framed(f"Your session {i} has ended. Sign in.")),
    "of two kinds": (prose, lambda i: f"Too many requests, try later ({i})" if i % 2 else "Sign in first"),
    "without spaces": (chinese, lambda i: f"请先登录后再访问本页面，请求编号{i}。"),
    "for pages of numbers": (prices, lambda i: f"We are checking your browser. Request {i}"),
    "for pictures": (lambda i: "", lambda i: "Hotlinking is not allowed."),
}
EDITS = {
    "a new footer": (prose, lambda i: prose(i) + "\n\nAll rights reserved."),
    "a long new frame": (short, lambda i: framed(short(i))),
    "the frame removed": (lambda i: framed(short(i)), short),
    "rewritten": (prose, lambda i: prose(f"new {i}")),
    "rewritten briefly": (prose, lambda i: short(f"new {i}")),
    "rewritten inside the frame": (lambda i: framed(short(i)), lambda i: framed(short(f"new {i}"))),
    "rewritten without spaces": (chinese, lambda i: chinese(i + 999)),
    "new numbers": (prices, lambda i: prices(i, 1)),
    "a footer below numbers": (prices, lambda i: f"{prices(i)}\n\n{prose('footer', 60)}"),
}


@pytest.mark.parametrize("count", [3, 20, 200])
@pytest.mark.parametrize("case", [*NOTICES, *EDITS])
def test_notices_are_told_from_edits(case, count):
    old, new = ([text(i) for i in range(count + 1)] for text in (NOTICES | EDITS)[case])
    assert set(map(NoticeDetector(old, new).is_notice, old, new)) == {case in NOTICES}
