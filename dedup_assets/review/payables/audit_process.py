"""Makes one audit in a process of its own, so that the site keeps its interpreter and its memory.

It reads the settings and the request, pickled, from standard input, and writes `Findings` to standard output.
"""

import os
import pickle
import sys
from typing import NamedTuple

from msgspec import Raw, Struct, msgpack

from dedup_assets.home import Home
from dedup_assets.reports.audit import audit
from dedup_assets.reports.audit.records import CurrencyTotal
from dedup_assets.store.views import Selection


class AuditRequest(NamedTuple):
    selection: Selection
    alone: bool
    """The owner's invoices are not compared with those of its company group."""


class Findings(Struct):
    """An `Audit` whose sets stay packed until a page shows them."""

    examined: int
    totals: list[CurrencyTotal]
    sets: list[Raw]


def main() -> None:
    settings, (selection, alone) = pickle.load(sys.stdin.buffer)
    if hasattr(os, "nice"):
        os.nice(5)
    with Home(settings) as home:
        sys.stdout.buffer.write(msgpack.encode(audit(home, selection, alone=alone)))


if __name__ == "__main__":
    main()
