"""Makes a small home of the current format, for every later release to open.

Run `python -m dedup_assets_tests.store.stored_home` when a format is released. Earlier homes stay as they are.
"""

import tarfile
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.handoff import hand_off
from dedup_assets.actions.purge import purge
from dedup_assets.feeds.base import Download
from dedup_assets.records import Item
from dedup_assets.reports.changes import change_pages
from dedup_assets.settings import ConsumerSettings, FeedSettings
from dedup_assets.store.versioning import FORMAT
from dedup_assets_tests.faults.scene import BILL, DAYS, FOOTER
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import archive, edited, html, pdf, prose, resaved

HOMES = Path(__file__).with_name("homes")
CONSUMER = ConsumerSettings(name="index", kind="python", target="builtins:id")
MEMO = prose(1, 120)
INVOICE = """Lorn Tiles Ltd
INVOICE
Invoice number: B-77
Invoice date: 2 March 2024
Total due: EUR 45.50
"""


class SampleFeed:
    """It has no paths, so the home holds none of the machine that made it."""

    def __init__(self, feed, settings):
        self._files = {
            "memo.pdf": pdf(MEMO),
            "memo-resaved.pdf": resaved(pdf(MEMO)),
            "memo-edited.html": html(edited(MEMO, 1, 2)).encode(),
            "invoice.pdf": pdf(INVOICE),
            "box.zip": archive(kept=prose(2, 60), purged=prose(3, 60)),
        }

    def items(self, cursor):
        for name in self._files:
            yield Item(source_id=name, location=f"sample:{name}", stamp="1", day=date.fromisoformat(DAYS[0]))
        rows = {f"page-{n}": (prose(100 + n, 60) + FOOTER, {}) for n in range(24)}
        rows |= {f"bill-{total}": (prose(total, 30), BILL | {"total": f"{total}.00"}) for total in (10, 11, 12)}
        for name, (text, metadata) in rows.items():
            day = date.fromisoformat(DAYS[1])
            yield Item(source_id=name, location=f"sample:{name}", data=text.encode(), metadata=metadata, day=day)

    def fetch(self, item, validator):
        return Download([self._files[item.source_id]])


FEED = FeedSettings(name="sample", location="sample", kind="dedup_assets_tests.store.stored_home:SampleFeed")


def seen(harness):
    """All that can be read from the home, as JSON's own types."""
    views = {
        "deliveries": harness.deliveries(),
        "documents": harness.documents(),
        "reviews": harness.reviews(),
        "decisions": decisions.history(harness.home),
        "changes": [each for page in change_pages(harness.home) for each in page],
    }
    return msgspec.json.decode(msgspec.json.encode(views))


def make(root):
    harness = Harness(root, consumers=[CONSUMER])
    with harness.home as home:
        harness.run(FEED)
        hand_off(home)
        decisions.both_stand(home, harness.id("bill-10"), harness.id("bill-11"), by="tester")
        decisions.correct(home, harness.id("invoice.pdf"), {"number": "B-78"}, by="tester")
        lifecycle.delete(home, [harness.id("page-0")])
        purge(home, [harness.id("box.zip!/purged.txt")])
        (root / "seen.json").write_bytes(msgspec.json.encode(seen(harness)))


def _anonymous(member):
    return None if member.name.endswith(".lock") else member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    HOMES.mkdir(exist_ok=True)
    with TemporaryDirectory() as folder, tarfile.open(HOMES / f"{FORMAT}.tar.xz", "w:xz") as packed:
        make(Path(folder))
        for name in ("home", "seen.json"):
            packed.add(Path(folder, name), name, filter=_anonymous)
