from dedup_assets.cli.invocation import Invocation


def explain(invocation: Invocation) -> None:
    """Say what became of a file."""


def stats(invocation: Invocation) -> None:
    """Count."""
