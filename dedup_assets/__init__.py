"""Takes documents from many feeds and hands each on once, with none lost."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dedup_assets.actions.adding import Upload, Verdict
    from dedup_assets.corpus import Corpus
    from dedup_assets.defs.component import DedupComponent
    from dedup_assets.defs.project import build_definitions
    from dedup_assets.errors import DedupError
    from dedup_assets.reports.queries.passages import Passage
    from dedup_assets.settings import Settings, load_settings

__all__ = [
    "Corpus",
    "DedupComponent",
    "DedupError",
    "Passage",
    "Settings",
    "Upload",
    "Verdict",
    "build_definitions",
    "load_settings",
]

_MODULES = {
    "Corpus": "corpus",
    "DedupComponent": "defs.component",
    "DedupError": "errors",
    "Passage": "reports.queries.passages",
    "Settings": "settings",
    "Upload": "actions.adding",
    "Verdict": "actions.adding",
    "build_definitions": "defs.project",
    "load_settings": "settings",
}


def __getattr__(name: str) -> Any:
    """Names are imported on need, so that the command line starts fast and `Corpus` loads no Dagster."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
