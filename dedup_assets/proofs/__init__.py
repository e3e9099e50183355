"""The reasons why two files are one document. To add one, write a module with a `Proof` and list it here."""

from dedup_assets.errors import UsageError
from dedup_assets.proofs.base import ComparedFile, FileDifference, ParsedFile, Proof
from dedup_assets.proofs.same_bytes import SameBytes
from dedup_assets.proofs.same_invoice import SameInvoice
from dedup_assets.proofs.same_look import SameLook
from dedup_assets.proofs.same_text import SameText
from dedup_assets.records import REVIEWER
from dedup_assets.settings import Settings

__all__ = ["PROOFS", "REASONS", "ComparedFile", "FileDifference", "ParsedFile", "Proof", "enabled", "version"]

PROOFS: tuple[Proof, ...] = (SameBytes(), SameText(), SameLook(), SameInvoice())
"""The strongest first. A duplicate's reason is the first that holds."""

REASONS = {proof.name: "the " + proof.name.replace("_", " ") for proof in PROOFS} | {REVIEWER: "a reviewer's decision"}
"""Every reason that a duplicate can have, with how a sentence names it."""


def enabled(settings: Settings) -> list[Proof]:
    """Raises UsageError if the settings name a proof that cannot be switched."""
    if unknown := sorted(settings.proofs.model_fields_set - {proof.name for proof in PROOFS[1:]}):
        raise UsageError(f"settings: proofs.{unknown[0]}: no such setting")
    return [proof for proof in PROOFS if settings.proofs.is_on(proof.name)]


def version(settings: Settings) -> str:
    """Changes whenever stored files have to be compared again."""
    return ".".join(proof.version if settings.proofs.is_on(proof.name) else "off" for proof in PROOFS)
