"""Compares invoices with each other: which are one, which need a person, and which refer to another."""

from dedup_assets.invoices.matching.matcher import InvoiceMatcher, MatchResult, MatchVerdict

__all__ = ["InvoiceMatcher", "MatchResult", "MatchVerdict"]
