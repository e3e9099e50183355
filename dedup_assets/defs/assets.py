"""The pipeline: eight assets and `passages`, partitioned by day, each the work of its package in `stages`.

Nothing passes between them but the ledger. A stage takes the rows that lack its output, so any asset can be
materialised again, alone or for any days, and changes nothing if there is nothing to do.
"""

from typing import Any

import dagster as dg

from dedup_assets.actions.handoff import hand_off
from dedup_assets.checks import failures
from dedup_assets.defs.names import Names
from dedup_assets.defs.resources import ListFeeds
from dedup_assets.defs.step import AssetStep
from dedup_assets.home import Home
from dedup_assets.records import Report
from dedup_assets.stages import work
from dedup_assets.stages.boilerplate.stage import learn_boilerplate
from dedup_assets.stages.extracted_structure.stage import extract_structure
from dedup_assets.stages.fetched_files.stage import fetch_files
from dedup_assets.stages.loaded_documents.stage import load_documents
from dedup_assets.stages.near_duplicate_groups.stage import group_near_duplicates
from dedup_assets.stages.normalised_text.stage import normalise_texts
from dedup_assets.stages.passages.stage import cut_passages
from dedup_assets.stages.unique_documents.stage import collapse_copies


def build_assets(
    names: Names, daily: dg.DailyPartitionsDefinition, versions: dict[str, str]
) -> list[dg.AssetsDefinition]:
    resources = {names.home, names.days}

    def named(name: str) -> dict[str, Any]:
        """An asset's key, group and code version. A backfill of it is one run."""
        return {
            "key": names.asset(name),
            "group_name": names.job,
            "code_version": versions[name],
            "backfill_policy": dg.BackfillPolicy.single_run(),
        }

    @dg.asset(**named("deliveries"), partitions_def=daily, required_resource_keys={*resources, names.feeds})
    def deliveries(context: dg.AssetExecutionContext) -> None:
        """One row per arrival of a file through a feed. Each is filed under its own day, whatever the run's."""
        step = AssetStep(context, names)
        list_feeds: ListFeeds = getattr(context.resources, names.feeds)
        before = step.query(work.last_delivery)
        listings = list_feeds(step.home)
        for problem in filter(None, (each.problem for each in listings)):
            context.log.warning(str(problem))
        report = sum((each.counts for each in listings), Report())
        step.record(report, also_changed=step.query(work.days_delivered_after, before))

    @dg.asset(**named("fetched_files"), partitions_def=daily, deps=[deliveries], required_resource_keys=resources)
    def fetched_files(context: dg.AssetExecutionContext) -> None:
        """One stored file per owner and SHA-256. Known bytes are never read again."""
        step = AssetStep(context, names)
        step.record(fetch_files(step.home, step.scope))

    @dg.asset(
        **named("extracted_structure"), partitions_def=daily, deps=[fetched_files], required_resource_keys=resources
    )
    def extracted_structure(context: dg.AssetExecutionContext) -> None:
        """One list of blocks per stored file, with kind, page and position. Mails and archives are unpacked."""
        step = AssetStep(context, names)
        step.record(extract_structure(step.home, step.scope))

    @dg.asset(
        **named("normalised_text"), partitions_def=daily, deps=[extracted_structure], required_resource_keys=resources
    )
    def normalised_text(context: dg.AssetExecutionContext) -> None:
        """One normalised text per stored file, and its fields if it is an invoice.

        The text of a new file that is no invoice has been made already, by the worker that read it.
        """
        step = AssetStep(context, names)
        step.record(normalise_texts(step.home, step.scope))

    @dg.asset(
        **named("unique_documents"), partitions_def=daily, deps=[normalised_text], required_resource_keys=resources
    )
    def unique_documents(context: dg.AssetExecutionContext) -> None:
        """One row per document, to which its copies point. A copy has the same bytes, text, look or invoice."""
        step = AssetStep(context, names)
        step.record(collapse_copies(step.home, step.scope))

    @dg.asset(**named("boilerplate"), partitions_def=daily, deps=[unique_documents], required_resource_keys=resources)
    def boilerplate(context: dg.AssetExecutionContext) -> None:
        """One model per owner and source, of the paragraphs that its documents repeat. They are marked, not cut."""
        step = AssetStep(context, names)
        step.record(learn_boilerplate(step.home, step.scope))

    @dg.asset(
        **named("near_duplicate_groups"), partitions_def=daily, deps=[boilerplate], required_resource_keys=resources
    )
    def near_duplicate_groups(context: dg.AssetExecutionContext) -> None:
        """One fingerprint per document, and its group within the owner's whole history. Nothing is collapsed."""
        step = AssetStep(context, names)
        report = group_near_duplicates(step.home, step.scope)
        step.record(report, also_changed=step.query(work.days_regrouped))

    @dg.asset(
        **named("loaded_documents"),
        partitions_def=daily,
        deps=[near_duplicate_groups],
        required_resource_keys=resources,
    )
    def loaded_documents(context: dg.AssetExecutionContext) -> None:
        """One Parquet row per live document, and one row per change in the outbox, which is sent to consumers.

        What a blocking check has rejected is left out, and its day fails. All other documents are published.
        """
        step = AssetStep(context, names)
        ending = step.query(work.days_with_ended_documents)
        report = load_documents(step.home, step.scope)
        rejected = step.query(failures.rejections)
        # If this step fails, `passages` is skipped, and its consumers must not wait for the other documents.
        report.update(_serve(step.home, ("index", "payables", "passages") if rejected else ("index", "payables")))
        step.record(report, also_changed=ending, rejected=rejected)

    @dg.asset(**named("passages"), partitions_def=daily, deps=[loaded_documents], required_resource_keys=resources)
    def passages(context: dg.AssetExecutionContext) -> None:
        """One row per distinct passage of an owner's live documents, with its places. Its changes are sent on.

        The job holds it only if the settings ask for passages.
        """
        step = AssetStep(context, names)
        step.record(cut_passages(step.home) + _serve(step.home, ("passages",)))

    return [
        deliveries,
        fetched_files,
        extracted_structure,
        normalised_text,
        unique_documents,
        boilerplate,
        near_duplicate_groups,
        loaded_documents,
        passages,
    ]


def _serve(home: Home, views: tuple[str, ...]) -> Report:
    served = hand_off(home, views)
    return Report(sent=sum(each.sent for each in served), unsent=sum(each.waiting for each in served))
