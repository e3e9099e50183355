"""The decisions of `Corpus.decide`."""

from functools import partial

from dedup_assets.actions import decision_log, decisions, stacks
from dedup_assets.home import Home


class Decisions:
    """A person's decisions on one home. Each takes `by` and may take `seen`, and returns a `Decision`."""

    def __init__(self, home: Home) -> None:
        self.same = partial(decisions.same, home)
        self.both_stand = partial(decisions.both_stand, home)
        self.supersedes = partial(decisions.supersedes, home)
        self.split = partial(decisions.split, home)
        self.split_pages = partial(stacks.split_pages, home)
        self.correct = partial(decisions.correct, home)
        self.release = partial(decisions.release, home)
        self.reject = partial(decisions.reject, home)
        self.delete = partial(decisions.delete, home)
        self.undo = partial(decisions.undo, home)
        self.seen = partial(decision_log.seen, home)
        self.history = partial(decision_log.history, home)
