"""Hands the outbox's changes to consumers: at least once, in order for each document, under idempotency keys."""

from dedup_assets.actions.handoff.sending import HandOffResult, backlog, hand_off, payable_pages

__all__ = ["HandOffResult", "backlog", "hand_off", "payable_pages"]
