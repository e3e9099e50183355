"""The whole pipeline against a model of its rules, under any order of events.

The model: live deliveries are one document if a chain of equal texts of one owner, or of reviewers' decisions,
joins them. Forced, split and ownerless deliveries are joined by decisions alone.
"""

import copy
import tempfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from unittest.mock import patch

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.reprocess import find_stale, reprocess
from dedup_assets.records import Scope
from dedup_assets.stages import pipeline
from dedup_assets.text import normalise
from dedup_assets_tests.harness import Harness, blocking_failures
from dedup_assets_tests.makers import edited, prose

DAYS = [date(2026, 3, day) for day in (1, 2, 3)]
TEXTS = [prose(1, 96), edited(prose(1, 96), 1, 1), prose(2, 96)]
PICK = st.integers(0, 30)


@dataclass
class Delivery:
    owner: str
    text: int
    spelling: int
    day: date
    present: bool
    exempt: bool
    judged: bool = False
    same_as: str | None = None
    keeps_bytes: bool = False

    @property
    def file(self):
        return self.owner, self.text, self.spelling


def pick(values, number):
    values = sorted(values, key=sorted)
    return values[number % len(values)] if values else None


class Pipeline(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.harness = Harness(Path(self.folder.name), workers=1)
        self.model = {}
        self.deleted = {}
        self.undoable = None
        self.version = patch.object(normalise, "VERSION", normalise.VERSION)
        self.version.start()

    def teardown(self):
        try:
            for name in self.model:
                self.write(name)
            lifecycle.retry(self.harness.home)
            self.run(DAYS)
            self.documents_are_the_models()
            assert blocking_failures(self.harness.home) == []
        finally:
            self.version.stop()
            self.harness.home.close()
            self.folder.cleanup()

    def write(self, name):
        delivery = self.model[name]
        delivery.present = True
        self.harness.put(name, TEXTS[delivery.text] + " " * delivery.spelling)

    def list(self, name, **intent):
        delivery = self.model[name]
        row = {"location": self.harness.inbox / name, "id": name, "owner": delivery.owner, "received": delivery.day}
        self.harness.list(self.harness.manifest([row]), **intent)

    def stored(self, name):
        """Its first delivery. A file that was written again has a second, until the fetch finds the same bytes."""
        return next(each for each in self.harness.deliveries() if each.source_id == name)

    def documents(self):
        gone = set().union(*self.deleted.values())
        live = {name: each for name, each in self.model.items() if each.judged and name not in gone}
        documents = {name: frozenset({name}) for name in live}
        split_off = {each.file: name for name, each in live.items() if each.keeps_bytes}
        follows = {name: split_off.get(each.file) for name, each in live.items() if not each.exempt}
        free = {name for name, leader in follows.items() if not leader}
        for name, one in live.items():
            for other_name, other in live.items():
                equal = (one.owner, one.text) == (other.owner, other.text) and {name, other_name} <= free
                if equal or other_name == (one.same_as or follows.get(name)):
                    joined = documents[name] | documents[other_name]
                    documents |= dict.fromkeys(joined, joined)
        return set(documents.values())

    def duplicates(self):
        return [name for each in self.documents() for name in each if self.stored(name).outcome == "duplicate"]

    @rule(
        owner=st.sampled_from(["acme", "acme", "acme", "globex", ""]),
        text=st.integers(0, 2),
        spelling=st.integers(0, 1),
        day=st.sampled_from(DAYS),
        fate=st.sampled_from(["taken", "taken", "taken", "waits", "fails", "forced"]),
    )
    def deliver(self, owner, text, spelling, day, fate):
        name = f"file-{len(self.model):02}"
        self.model[name] = Delivery(owner, text, spelling, day, False, exempt=fate == "forced" or not owner)
        if fate != "fails":
            self.write(name)
        self.list(name, force=fate == "forced")
        if fate != "waits":
            self.run([day])

    @precondition(lambda self: self.model)
    @rule(number=PICK)
    def deliver_again(self, number):
        name = pick(self.model, number)
        self.write(name)
        self.list(name)

    @rule(days=st.lists(st.sampled_from(DAYS), min_size=1, unique=True))
    def run(self, days):
        lifecycle.retry(self.harness.home)
        pipeline.process(self.harness.home, Scope(days=tuple(days)))
        for delivery in self.model.values():
            delivery.judged |= delivery.present and delivery.day in days

    @rule(number=PICK)
    def force(self, number):
        targets = {each.same_as for each in self.model.values()}
        if name := pick(set(self.duplicates()) - targets, number):
            self.model[name].exempt, self.model[name].same_as, self.undoable = True, None, None
            self.list(name, force=True)
            self.run([self.model[name].day])

    @rule(number=PICK)
    def delete(self, number):
        if names := pick(self.documents(), number):
            document_id, self.undoable = self.stored(min(names)).document_id, None
            lifecycle.delete(self.harness.home, [document_id])
            self.deleted[document_id] = names

    @precondition(lambda self: self.deleted)
    @rule(number=PICK)
    def restore(self, number):
        document_id = pick(self.deleted, number)
        held = {(self.model[name].owner, self.model[name].text) for each in self.documents() for name in each}
        decided = [self.model[name] for name in self.deleted[document_id] if self.model[name].same_as]
        # A decision that meets a third document is for a person to settle.
        if not any((each.owner, each.text) in held for each in decided):
            lifecycle.restore(self.harness.home, [document_id])
            del self.deleted[document_id]
            self.undoable = None

    def founder(self, names):
        return next(name for name in names if self.stored(name).outcome == "new")

    @rule(first=PICK, second=PICK)
    def decide_same(self, first, second):
        owned = {each for each in self.documents() if self.model[min(each)].owner == "acme"}
        if len(owned) > 1:
            kept = pick(owned, first)
            kept, merged = self.founder(kept), self.founder(pick(owned - {kept}, second))
            before = copy.deepcopy({merged: self.model[merged]})
            made = decisions.same(
                self.harness.home, *(self.stored(name).document_id for name in (kept, merged)), by="clerk"
            )
            self.model[merged].same_as, self.undoable = kept, (made.decision_id, before)

    @rule(number=PICK)
    def split(self, number):
        if name := pick(self.duplicates(), number):
            (names,) = (each for each in self.documents() if name in each)
            content = {other: (self.model[other].text, self.model[other].spelling) for other in names}
            founder = self.founder(names)
            moving = [other for other in names if other == name or content[other] == content[name] != content[founder]]
            before = copy.deepcopy({other: self.model[other] for other in moving})
            made = decisions.split(self.harness.home, self.stored(name).delivery_id, by="clerk")
            for other in moving:
                self.model[other].exempt, self.model[other].same_as = True, None if other == name else name
            self.model[name].keeps_bytes = content[name] != content[founder]
            self.undoable = made.decision_id, before

    @precondition(lambda self: self.undoable)
    @rule()
    def undo(self):
        (decision_id, before), self.undoable = self.undoable, None
        decisions.undo(self.harness.home, decision_id, by="clerk")
        self.model |= before

    @rule()
    def upgrade_and_reprocess(self):
        before = [each.document_id for each in self.harness.documents()], self.harness.changes()
        normalise.VERSION += "+"
        reprocess(self.harness.home, find_stale(self.harness.home))
        assert [each.document_id for each in self.harness.documents()] == before[0]
        assert {kind for kind, _ in self.harness.changes()[len(before[1]) :]} <= {"regrouped"}

    @invariant()
    def documents_are_the_models(self):
        assert self.harness.copies() == self.documents()
        assert {each.source_id for each in self.harness.deliveries()} == set(self.model)

    @invariant()
    def a_consumer_that_follows_the_changes_has_each_live_document_once(self):
        held = set()
        for kind, document_id in self.harness.changes():
            assert (document_id in held) == (kind != "added")
            held ^= {document_id} if kind in ("added", "retired", "merged", "superseded") else set()
        assert held == {each.document_id for each in self.harness.documents()}


TestPipeline = Pipeline.TestCase
TestPipeline.settings = settings(
    max_examples=15,
    stateful_step_count=40,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
