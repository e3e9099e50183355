import pytest

from dedup_assets.records import NormalisedText
from dedup_assets.text.boilerplate import body
from dedup_assets_tests.makers import prose

FIRST, LAST = prose(1, 30), prose(2, 30)
MENU = ["Home", "Garden sheds", "About us", "Contact", "Timber"]
FURNITURE = [
    MENU,
    ["Home | Products | Contact"],
    ["Home Leaflets Contact"],
    ["Startseite", "Produkte", "Impressum"],
    ["Skip to main content"],
    ["© 2001-2026, Harbour Timber Ltd. All rights reserved."],
    ["Copyright (c) 2026 The Harbour authors · Privacy policy · Terms"],
    ["We use cookies to count visits. By continuing, you agree to our use of cookies.", "Accept all"],
    ["Diese Website verwendet Cookies."],
    ["Subscribe to our newsletter!", "Follow us on Facebook"],
    ["Last updated on 3 March 2026."],
    ["This page was last edited on March 3, 2026"],
]
STOCK_TEXT = [
    ["Take no more than 8 tablets in a day."],
    ["Keep out of reach of children"],
    ["Flammable"],
    ["Side effects", "Nausea", "Headache", "Dizziness"],
    ["Contact your doctor about side effects"],
    ["Terms", "Due on receipt", "Contact"],
    ["Home\tAway\tNext"],
    ["Disputes are settled under the law of Scotland."],
    ["Copyright in the drawings stays with the architect."],
    ["COPYRIGHT IN THE DRAWINGS STAYS WITH THE ARCHITECT"],
    ["© 2026 Harbour Timber. Treated wood must not be burnt."],
    ["© 2026 Harbour Timber, not for indoor use"],
    ["© 2026 请勿与酒同服"],
    ["We use cookies in this dessert, which contain nuts."],
    ["By using this site you waive all claims against us."],
    ["Powered by two lithium cells"],
    [prose("clause", 50)],
]


def body_of(paragraphs, rare=()):
    model = {each: 6 if each in rare else 30 for each in paragraphs if each not in (FIRST, LAST)}
    return body(NormalisedText("\n\n".join(paragraphs)), model).split("\n\n")


@pytest.mark.parametrize("furniture", FURNITURE, ids=lambda each: each[0])
def test_menus_and_notices_leave_the_start_and_the_end(furniture):
    assert body_of([*furniture, FIRST, *furniture]) == [FIRST]


@pytest.mark.parametrize("stock", STOCK_TEXT, ids=lambda each: each[0][:40])
def test_stock_text_stays_wherever_it_stands(stock):
    paragraphs = [*stock, FIRST, *stock, LAST, *stock]
    assert body_of(paragraphs) == paragraphs


def test_a_warning_stays_on_either_side_of_a_menu():
    assert body_of(["Not for children", *MENU, "Keep dry", FIRST]) == ["Not for children", "Keep dry", FIRST]


def test_a_status_that_few_pages_have_is_no_part_of_the_menu_before_it():
    assert body_of([*MENU, "Recalled", FIRST], rare=["Recalled"]) == ["Recalled", FIRST]


def test_in_mid_text_a_notice_is_content_and_a_menu_is_not():
    assert body_of([FIRST, "We use cookies to count visits.", LAST]) == [FIRST, "We use cookies to count visits.", LAST]
    assert body_of([FIRST, *MENU, LAST]) == [FIRST, LAST]


def test_what_the_source_does_not_repeat_stays():
    text = f"Home | About\n\n{FIRST}\n\n© 2026 Harbour Timber"
    assert body(NormalisedText(text), {"Another footer": 9}) == text
