"""What the steps of one run share. It knows nothing of Dagster, so work can begin before that is imported."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date

from dedup_assets.checks import Result
from dedup_assets.home import Home
from dedup_assets.records import Report, Scope
from dedup_assets.stages import pipeline
from dedup_assets.stages.deliveries import stage as deliveries
from dedup_assets.stages.deliveries.recording import Intent


@dataclass
class Session:
    home: Home
    days: list[date] | None = None
    """Given by a caller that has listed the feeds itself. Otherwise the run's first step settles them."""
    listed: bool = False
    unattended: bool = False
    """Nobody has said that the files are ready, so those that are still being written are left for later."""
    warnings: list[str] = field(default_factory=list)
    logged: int = 0
    """How many of the warnings are in the run's log."""
    before_fetching: Callable[[], object] = lambda: None
    """The first moment at which a run that lists the feeds itself can start stages ahead."""
    begun: dict[str, Callable[[], Report]] = field(default_factory=dict)
    """Stages that were started ahead of their steps. Calling one waits for its report."""
    reports: dict[str, Report] = field(default_factory=dict)
    failed_checks: list[Result] = field(default_factory=list)

    @property
    def scope(self) -> Scope:
        return Scope(days=tuple(self.days or ()))

    def run(self, stage: str) -> Report:
        if stage == "fetched_files":
            self.before_fetching()
        begun = self.begun.pop(stage, None)
        self.reports[stage] = begun() if begun else pipeline.AFTER_LISTING[stage](self.home, self.scope)
        return self.reports[stage]

    def list_feeds(self) -> Report:
        """A feed that is down holds up no other: it is logged, and asked again by the next run."""
        if self.listed:
            return Report()
        listings = deliveries.list_feeds(self.home, self.home.settings.feeds, Intent(wait_for_writers=self.unattended))
        problems = [str(each.problem) for each in listings if each.problem]
        self.warnings += problems
        return sum((each.counts for each in listings), Report(feeds_with_problems=len(problems)))

    def hand_off(self) -> Report:
        if not self.home.settings.consumers:
            return Report()
        from dedup_assets.actions.handoff import hand_off

        outcomes = hand_off(self.home)
        self.warnings += [f"{each.consumer}: {each.problem}" for each in outcomes if each.problem]
        report = Report(sent=sum(each.sent for each in outcomes), waiting=sum(each.waiting for each in outcomes))
        self.reports["hand_off"] = report
        return report
