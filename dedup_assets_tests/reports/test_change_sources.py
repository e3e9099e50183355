import pytest

from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.handoff import payable_pages
from dedup_assets.reports.changes import MOST_REPEATED, change_pages
from dedup_assets_tests.actions.payables import invoice
from dedup_assets_tests.makers import prose

MANY = MOST_REPEATED + 5


def changes(harness, after=0):
    return [each for page in change_pages(harness.home, after) for each in page]


def deliver(harness, numbers):
    for number in numbers:
        harness.put(f"{number:03}.txt", prose(1, 30))
    harness.run(harness.feed(mode="mirror"))


class Consumer:
    """Keeps each document's sources as docs/hand-off.md says."""

    def __init__(self):
        self.cursor, self.sources = 0, {}

    def catch_up(self, harness):
        for change in changes(harness, self.cursor):
            known = {} if change.sources_complete else self.sources[change.document_id]
            known |= {each.delivery_id: each for each in change.document.sources}
            for delivery_id in change.sources_removed:
                known.pop(delivery_id, None)
            self.cursor, self.sources[change.document_id] = change.cursor, known


def test_each_further_delivery_adds_the_same_to_the_output(harness):
    deliver(harness, range(MANY))
    for number in range(MANY, MANY + 3):
        deliver(harness, [number])
    added, *later = changes(harness)
    assert (added.sources_complete, len(added.document.sources)) == (True, MANY + 3)
    listed = [[source.source_id for source in each.document.sources] for each in later]
    assert listed == [["000.txt", f"{number:03}.txt"] for number in range(MANY, MANY + 3)]
    assert not any(each.sources_complete for each in later)


def test_few_sources_are_all_listed_in_every_change(harness):
    for number in range(3):
        deliver(harness, [number])
    assert [(each.sources_complete, len(each.document.sources)) for each in changes(harness)] == [(True, 3)] * 3


@pytest.mark.parametrize("catches_up_every", [1, 2, 6])
def test_a_consumer_can_follow_all_sources(harness, catches_up_every):
    def remove_one():
        (harness.inbox / "003.txt").unlink()
        deliver(harness, [])

    steps = [
        lambda: deliver(harness, range(2, MANY)),
        lambda: deliver(harness, [MANY]),
        remove_one,
        lambda: decisions.split(harness.home, harness.delivery("005.txt").delivery_id, by="clerk"),
        lambda: lifecycle.update_metadata(harness.home, harness.id("000.txt"), {"shelf": 4}),
        lambda: deliver(harness, [MANY + 1]),
    ]
    consumer = Consumer()
    deliver(harness, range(2))
    consumer.catch_up(harness)
    for count, step in enumerate(steps, 1):
        step()
        if count % catches_up_every == 0:
            consumer.catch_up(harness)
            expected = {
                each.document_id: {source.delivery_id: source for source in each.sources}
                for each in harness.documents()
            }
            assert consumer.sources == expected


def test_an_invoice_that_goes_out_on_its_release_has_all_sources(harness):
    harness.run(harness.manifest([invoice("a", currency="") | {"id": number} for number in range(MANY)]))
    decisions.release(harness.home, harness.id("0"), by="clerk")
    [[added]] = payable_pages(harness.home)
    assert (added.kind, added.sources_complete, len(added.document.sources)) == ("added", True, MANY)
