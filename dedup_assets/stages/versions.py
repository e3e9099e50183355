"""Each stage's version, with the settings that shape its output. Dagster shows them as code versions."""

from dedup_assets.formats.registry import READERS, RECOGNITION_VERSION
from dedup_assets.ids import digest
from dedup_assets.settings import Settings
from dedup_assets.stages.deliveries import stage as deliveries
from dedup_assets.stages.extracted_structure import stage as extracted_structure
from dedup_assets.stages.fetched_files import stage as fetched_files
from dedup_assets.stages.loaded_documents import stage as loaded_documents
from dedup_assets.stages.near_duplicate_groups import inputs
from dedup_assets.stages.normalised_text import stage as normalised_text
from dedup_assets.stages.passages import stage as passages
from dedup_assets.stages.unique_documents.rules import MatchRules


def versions(settings: Settings) -> dict[str, str]:
    readers = sorted({f"{reader.module}:{reader.version}" for reader in READERS.values()})
    reading = digest(RECOGNITION_VERSION, *readers, settings.reading.model_dump_json())
    return {
        "deliveries": deliveries.VERSION,
        "fetched_files": fetched_files.VERSION,
        "extracted_structure": f"{extracted_structure.VERSION} {reading[:8]}",
        "normalised_text": normalised_text.version(settings),
        "unique_documents": MatchRules(settings).version,
        "boilerplate": inputs.BOILERPLATE_VERSION,
        "near_duplicate_groups": inputs.grouping_version(settings),
        "loaded_documents": loaded_documents.VERSION,
        "passages": passages.version(settings),
    }
