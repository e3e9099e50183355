"""The score of agreeing evidence, and the blocking keys that have to find whatever it flags."""

import random
from collections import Counter
from datetime import date, timedelta
from itertools import combinations_with_replacement

import pytest

from dedup_assets.invoices import FIELDS, FieldOrigin, Invoice, InvoiceKind, InvoiceMatcher
from dedup_assets.invoices.invoice import Details, Evidence, FieldSource, InvoiceLine, Reference, RelationKind
from dedup_assets.settings import InvoiceSettings, Supplier
from dedup_assets_tests.invoices.builders import SURE, drawing, read, sure

ELM = Supplier(name="Elm Freight Ltd", aliases=("EF Haulage",), vendor_id="007", tax_ids=("GB 111 2222 33",))
MATCHER = InvoiceMatcher(InvoiceSettings(suppliers=(ELM,)))
ORDER = Details(order_number="PO-55")
PAID = {"fields_only": True, "currency": None}


def after(days):
    return SURE.issued_on + timedelta(days)


def judge(one, other):
    result = MATCHER.compare("owner", sure(**one), sure(**other))
    return result.kind or result.verdict


def refers(kind, number="AW-1041"):
    return (Reference(RelationKind(kind), number),)


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({"supplier": "Alder Works", "issued_on": after(40)}, "doubtful_supplier"),
        ({"supplier": "ALDER WKS", "total_minor": 5}, "doubtful_supplier"),
        ({"supplier": "The Alder Worsk Co", "issued_on": after(90)}, "doubtful_supplier"),
        ({"number": "AW1041", "total_minor": 5}, "doubtful_number"),
        ({"issued_on": date(2025, 8, 14)}, "changed_invoice"),
        ({"issued_on": date(2025, 8, 14), "supplier": "Alder"}, "doubtful_supplier"),
        ({"number": "AW-1041A"}, "similar_number"),
        ({"number": "AW-1041 REV 2", "total_minor": 5, "issued_on": after(50)}, "similar_number"),
        ({"number": "AW-1041/2"}, "similar_number"),
        ({"number": "1041", "issued_on": after(70)}, "similar_number"),
        ({"number": "AW-1014", "issued_on": after(12)}, "similar_number"),
        ({"number": "SI-1041"}, "similar_number"),
        ({"supplier": "Birch Factors Ltd"}, "other_supplier"),
        ({"number": "B-9", "total_minor": 5, "references": refers("replaces", "AW 1041")}, "replaced_invoice"),
        ({**PAID, "number": "1041", "supplier": "ALDER", "issued_on": after(45)}, "already_paid"),
        ({**PAID, "number": "1041", "supplier": None, "vendor_id": "9", "issued_on": after(16)}, "already_paid"),
        ({**PAID, "number": None, "issued_on": after(16)}, "already_paid"),
        ({**PAID, "number": "1041", "total_minor": -60000}, "already_paid"),
    ],
)
def test_what_may_be_the_same_obligation(changes, kind):
    assert judge({}, changes) == kind


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"details": ORDER}, {"number": "AW-1042", "issued_on": after(31), "details": ORDER}),
        ({"details": ORDER}, {"number": "AW-1042", "issued_on": after(7), "details": ORDER}),
        ({"number": "1012", "details": ORDER}, {"number": "1021", "issued_on": after(28), "details": ORDER}),
        ({"number": "1012"}, {"number": "1021", "total_minor": 5}),
        ({}, {"number": "AW-1042"}),
        ({"number": "1001"}, {"number": "1001", "supplier": "Elder Works Ltd", "total_minor": 5}),
        ({"number": "2026-01"}, {"number": "2026-01", "supplier": "Birch Ltd", "issued_on": after(3)}),
        ({"supplier": "Hall Engineering"}, {"supplier": "Hale Engineering", "total_minor": 5}),
        ({"number": "8"}, {"number": "8", "issued_on": date(2025, 8, 14), "total_minor": 5}),
        ({"number": "3"}, {"number": "RE-2026-003", "supplier": "Birch Ltd"}),
        ({"number": "2026-08"}, {"number": "2025-08", "issued_on": date(2025, 8, 14)}),
        ({"number": "1/12"}, {"number": "11/2", "total_minor": 5}),
        ({"details": ORDER}, {"number": "CN-1041", "kind": InvoiceKind.CREDIT_NOTE, "details": ORDER}),
        ({}, {"kind": InvoiceKind.CREDIT_NOTE, "references": refers("credits")}),
        ({}, {"receipt": True, "issued_on": after(20)}),
        ({}, {**PAID, "number": None, "issued_on": after(-2)}),
    ],
)
def test_what_needs_nobody(one, other):
    assert judge(one, other) == "unrelated"


def test_a_new_number_on_the_same_date_total_and_order():
    assert judge({"details": ORDER}, {"number": "77001", "details": Details(order_number="po 055")}) == "new_number"


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({"number": "AW-1187"}, "new_number"),
        ({"number": "AW-1043"}, ""),
        ({"number": "AW-1187", "foot": "Site: Dock Street"}, ""),
        ({"number": "AW-1187", "day": "21 August 2026"}, ""),
    ],
)
def test_a_new_number_on_a_page_that_is_otherwise_the_same(changes, kind):
    first, second = read(drawing()), read(drawing(**changes))
    result = MATCHER.compare("o", first, second)
    assert result.kind == kind
    if kind:
        assert result.unless_in_run and "All else reads the same." in result.detail
        assert MATCHER.index_keys("o", first) & MATCHER.lookup_keys("o", second)


def test_a_bill_in_history_that_was_also_paid_as_an_expense():
    expense = {**PAID, "number": None, "issued_on": after(2), "date_is_posting": True}
    assert judge(PAID, expense) == "already_paid"
    assert judge(expense | {"issued_on": after(9)}, expense) == "unrelated"


def test_history_without_a_currency_meets_one_without_cents():
    paid = {**PAID, "supplier": None, "total_minor": 500000}
    assert judge({"currency": "JPY", "total_minor": 5000}, paid) == "already_paid"


def test_the_master_knows_a_supplier_by_code_or_tax_id_but_that_is_no_proof():
    by_tax_id = {"supplier": "Northern Depot", "details": Details(supplier_tax_id="111222233")}
    assert judge(by_tax_id, {**PAID, "supplier": None, "vendor_id": "7", "total_minor": 5}) == "already_paid"
    assert MATCHER.to_record("owner", sure(**by_tax_id))["vendor_id"] == "007"
    assert MATCHER.compare("owner", sure(**by_tax_id), sure(supplier=ELM.name)).verdict == "review"


def test_the_detail_says_what_agrees_and_what_differs():
    result = MATCHER.compare("owner", SURE, sure(number="AW-1041A", total_minor=126000))
    assert result.detail == (
        "Supplier and date agree. The number is AW-1041 in one and AW-1041A in the other: one has a suffix. "
        "The total is 1,260.00 in one and 600.00 in the other."
    )


@pytest.mark.parametrize("days", [0, 1])
def test_the_bills_of_one_supplier_meet_only_a_few_others(days):
    indexed = Counter()
    for serial in range(1, 2001):
        invoice = sure(number=f"AW-2026-{serial:05}", issued_on=after(days * serial))
        assert sum(indexed[key] for key in MATCHER.lookup_keys("owner", invoice)) <= 5
        indexed.update(MATCHER.index_keys("owner", invoice))


def _random_invoice(rng, *, printed=True):
    pick = rng.choice
    numbers = "A-13 A13 A-18 A-31 A-013 13 B-13 A-13-1 A-13R 103 2026-13 2025-13 202613 A-52713 52731 52713/2 A-5Z713"
    lines = [(), *((InvoiceLine(description=each, amount_minor=100),) for each in ("Oak", "Ash"))]
    return Invoice(
        supplier=pick(["Alder Ltd", "ALDER LIMITED", "J Alder AG", "Ald", "Birch Ltd", "EF Haulage", "&", None]),
        vendor_id=pick([None, None, None, "7", "8"]),
        number=pick([*numbers.split(), None, None]),
        issued_on=pick([*(after(days) for days in (0, 0, 0, 0, 9, 27, 44, 80, 365, 400)), None]),
        total_minor=pick([100, 100, 100, -100, 200, None]),
        currency=pick(["EUR", "EUR", "EUR", "JPY", None]),
        kind=pick([InvoiceKind.INVOICE] * 6 + [InvoiceKind.CREDIT_NOTE, InvoiceKind.STATEMENT]),
        places=pick([{}, {}, {"number": FieldSource(FieldOrigin.OCR, 1)}]),
        unsure=pick([()] * 12 + [(field,) for field in FIELDS]),
        details=Details(
            order_number=pick([None, "P1"]), supplier_tax_id=pick([None, None, "X1", "X2"]), lines=pick(lines)
        ),
        evidence=Evidence(accounts=pick([(), (), ("12345678",)])),
        references=pick([()] * 9 + [refers(kind, pick(numbers.split())) for kind in RelationKind]),
        receipt=rng.random() < 0.1,
        fields_only=rng.random() < 0.2,
        date_is_posting=rng.random() < 0.1,
        printed=_random_invoice(rng, printed=False) if printed and rng.random() < 0.05 else None,
    )


@pytest.mark.parametrize("seed", range(2))
def test_lookups_find_every_pair_that_is_flagged_or_related(seed):
    rng = random.Random(seed)
    invoices = [_random_invoice(rng) for _ in range(120)]
    keyed = [(each, MATCHER.index_keys("o", each), MATCHER.lookup_keys("o", each)) for each in invoices]
    flagged = 0
    for (a, index_a, lookup_a), (b, index_b, lookup_b) in combinations_with_replacement(keyed, 2):
        result = MATCHER.compare("o", a, b)
        assert result == MATCHER.compare("o", b, a)
        if result.verdict != "unrelated" or MATCHER.relations("o", a, b) or MATCHER.relations("o", b, a):
            flagged += 1
            assert lookup_a & index_b and lookup_b & index_a, (a, b, result)
        if result.verdict in ("same", "pay_once"):
            assert MATCHER.key("o", a) == MATCHER.key("o", b) is not None
    assert flagged > 300
