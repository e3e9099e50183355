"""Looks back over paid history and invoices for what was likely paid twice."""

from dedup_assets.reports.audit.findings import audit
from dedup_assets.reports.audit.records import Audit

__all__ = ["Audit", "audit"]
