"""The review site: where people see what waits for them, compare documents and decide."""

from dedup_assets.review.access import Token
from dedup_assets.review.app import create_app, serve

__all__ = ["Token", "create_app", "serve"]
