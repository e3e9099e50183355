"""Counts the planted duplicates that the score finds in a generated ledger, and the honest invoices that it flags.

python benchmarks/invoice_matching.py --suppliers 2000
"""

import argparse
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import combinations

from msgspec.structs import replace

from dedup_assets.invoices import Invoice, InvoiceKind, InvoiceMatcher, MatchVerdict
from dedup_assets.invoices.invoice import Details
from dedup_assets.settings import InvoiceSettings

FIRST_DAY, DAYS = date(2025, 1, 1), 730
SYLLABLES = "al bar bro cal den el fen gar hal ing kel lan mor nor ock pen ram sel thor wick by ton ley field".split()
TRADES = "Cleaning Engineering Catering Timber Logistics Electrical Consulting Packaging Services Supplies".split()
NUMBERINGS = (
    "{n}",
    "INV-{n:04}",
    "INV{n:06}",
    "{year}-{yearly:03}",
    "RE-{year}-{yearly:05}",
    "{yearly}/{year}",
    "{yearly}",
)
ROUND_TOTALS = (5_000, 10_000, 12_000, 25_000, 50_000, 60_000, 100_000)
OWNER = "owner"


def invoices_of(name: str, rng: random.Random) -> Iterator[Invoice]:
    """One supplier's two years: monthly or weekly bills, a monthly run for many sites, or sales at random."""
    habit = rng.choices(["monthly", "weekly", "sites", "sales"], [30, 5, 1, 64])[0]
    offsets = {
        "monthly": [round(month * 30.4) for month in range(24)],
        "weekly": list(range(0, DAYS, 7)),
        "sites": [round(month * 30.4) for month in range(24) for _ in range(20)],
        "sales": sorted(rng.sample(range(DAYS), min(int(rng.paretovariate(1) * 12), 500))),
    }[habit]
    numbering, others = rng.choice(NUMBERINGS), 1 if habit == "sites" else rng.choice([1, 1, 3, 20, 300])
    n, yearly = rng.choice([0, 1_000, rng.randrange(100_000)]), Counter[int]()
    fixed, start = (
        rng.choice([rng.choice(ROUND_TOTALS), rng.randrange(1_000, 900_000)]),
        rng.choice([0, rng.randrange(28)]),
    )
    standing_order = f"PO-{rng.randrange(10**6)}" if habit != "sites" and rng.random() < 0.3 else None
    for offset in offsets:
        day, step = FIRST_DAY + timedelta(start + offset), rng.randint(1, others)
        n += step
        yearly[day.year] += step
        sale = rng.choice(ROUND_TOTALS) if rng.random() < 0.15 else rng.randrange(1_000, 900_000)
        yield Invoice(
            supplier=name,
            number=numbering.format(n=n, year=day.year, yearly=yearly[day.year]),
            issued_on=day,
            total_minor=sale if habit == "sales" else fixed,
            currency="GBP",
            kind=InvoiceKind.INVOICE,
            details=Details(order_number=standing_order),
        )


def slips(invoice: Invoice, rng: random.Random) -> dict[str, Callable[[Invoice], Invoice]]:
    """The small differences that a duplicate may have. Those that start alike change one field."""
    number, day = invoice.number or "", invoice.issued_on or FIRST_DAY
    return {
        "name shortened": lambda each: replace(each, supplier=(invoice.supplier or "").upper()[:12]),
        "number with a suffix": lambda each: replace(each, number=number + rng.choice(["A", "-1", "/R", " COPY"])),
        "number as digits": lambda each: replace(each, number="".join(filter(str.isdigit, number))),
        "number with a swap": lambda each: replace(each, number=number[:-2] + number[-2:][::-1]),
        "date later": lambda each: replace(each, issued_on=day + timedelta(rng.randint(1, 25))),
        "date a year out": lambda each: replace(each, issued_on=day.replace(year=day.year + 1)),
        "total changed": lambda each: replace(each, total_minor=(invoice.total_minor or 0) + 2_500),
    }


def flagged(matcher: InvoiceMatcher, index: dict[bytes, list[Invoice]], invoice: Invoice) -> list[Invoice]:
    met = {id(other): other for key in matcher.lookup_keys(OWNER, invoice) for other in index.get(key, ())}
    found = []
    for other in met.values():
        result = matcher.compare(OWNER, other, invoice)
        runs = (any(map(index.get, matcher.neighbour_keys(OWNER, each))) for each in (other, invoice))
        if result.verdict != MatchVerdict.UNRELATED and not (result.unless_in_run and all(runs)):
            found.append(other)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suppliers", type=int, default=2_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng, matcher = random.Random(arguments.seed), InvoiceMatcher(InvoiceSettings())
    names = {
        f"{''.join(rng.sample(SYLLABLES, rng.choice([2, 3, 3]))).title()} {rng.choice(TRADES)} Ltd"
        for _ in range(arguments.suppliers)
    }
    ledger = sorted(
        (each for name in sorted(names) for each in invoices_of(name, rng)), key=lambda each: str(each.issued_on)
    )

    index: dict[bytes, list[Invoice]] = defaultdict(list)
    false_reviews, started = Counter[str](), time.process_time()
    for invoice in ledger:
        false_reviews.update(
            matcher.compare(OWNER, each, invoice).kind for each in flagged(matcher, index, invoice)[:1]
        )
        for key in matcher.index_keys(OWNER, invoice):
            index[key].append(invoice)
    print(f"{len(ledger):,} honest invoices of {len(names):,} suppliers in {time.process_time() - started:.1f} CPU s")
    print(f"{false_reviews.total() / len(ledger):.2%} open a review: {dict(false_reviews)}")

    kinds = list(slips(ledger[0], rng))
    pairs = [pair for pair in combinations(kinds, 2) if len({each.split()[0] for each in pair}) == 2]
    for chosen in [*((each,) for each in kinds), *pairs]:
        caught = 0
        for original in rng.sample(ledger, 200):
            duplicate, changes = original, slips(original, rng)
            for kind in chosen:
                duplicate = changes[kind](duplicate)
            caught += any(each is original for each in flagged(matcher, index, duplicate))
        print(f"{caught / 200:6.1%} found: {' and '.join(chosen)}")


if __name__ == "__main__":
    main()
