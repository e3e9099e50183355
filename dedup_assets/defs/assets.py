"""The pipeline: eight assets, each partitioned by day, and each the work of the module of its name in `stages`.

Nothing passes between them but the ledger. A stage takes the rows that lack its output, so any asset can be
materialised again, alone or for any days, and changes nothing if there is nothing to do.
"""

import dagster as dg

from dedup_assets.defs.session import Session
from dedup_assets.defs.steps import Wiring
from dedup_assets.records import Report
from dedup_assets.stages.versions import versions


def build_assets(wiring: Wiring) -> list[dg.AssetsDefinition]:
    version = versions(wiring.settings)

    @wiring.asset(version["deliveries"])
    def deliveries(session: Session) -> Report:
        """One row per arrival of a file through a feed. Each is filed under its own day, whatever the run's."""
        return session.list_feeds()

    @wiring.asset(version["fetched_files"], after=deliveries)
    def fetched_files(session: Session) -> Report:
        """One stored file per owner and SHA-256. Known bytes are never read again."""
        return session.run("fetched_files")

    @wiring.asset(version["extracted_structure"], after=fetched_files)
    def extracted_structure(session: Session) -> Report:
        """One list of blocks per stored file, with kind, page and position. Mails and archives are unpacked."""
        return session.run("extracted_structure")

    @wiring.asset(version["normalised_text"], after=extracted_structure)
    def normalised_text(session: Session) -> Report:
        """One spelling of each stored file's text, with its hash, and its fields if it is an invoice.

        The text of a new file that is no invoice has been made already, by the worker that read it.
        """
        return session.run("normalised_text")

    @wiring.asset(version["unique_documents"], after=normalised_text)
    def unique_documents(session: Session) -> Report:
        """One row per document, to which its copies point. A copy has the same text, look or invoice."""
        return session.run("unique_documents")

    @wiring.asset(version["boilerplate"], after=unique_documents)
    def boilerplate(session: Session) -> Report:
        """One model per owner and source, of the paragraphs that its documents repeat. They are marked, not cut."""
        return session.run("boilerplate")

    @wiring.asset(version["near_duplicate_groups"], after=boilerplate)
    def near_duplicate_groups(session: Session) -> Report:
        """One fingerprint per document, and its group within the owner's whole history. Nothing is collapsed."""
        return session.run("near_duplicate_groups")

    @wiring.asset(version["loaded_documents"], after=near_duplicate_groups)
    def loaded_documents(session: Session) -> Report:
        """One Parquet row per live document, and one row per change in the outbox, which is sent to consumers."""
        return session.run("loaded_documents") + session.hand_off()

    return [
        deliveries,
        fetched_files,
        extracted_structure,
        normalised_text,
        unique_documents,
        boilerplate,
        near_duplicate_groups,
        loaded_documents,
    ]
