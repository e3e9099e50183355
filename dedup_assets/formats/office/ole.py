"""The streams of a compound file, in which Word and Excel kept their documents before 2007."""

from olefile import OleFileIO

from dedup_assets.formats.members import check_limits
from dedup_assets.settings import Limits

_METADATA = ("\x05SummaryInformation", "\x05DocumentSummaryInformation", "\x01CompObj", "\x01Ole")


def read_streams(file: OleFileIO, limits: Limits) -> dict[str, bytes]:
    """Every stream but those of metadata, by its path."""
    names = [name for path in file.listdir() if (name := "/".join(path)) not in _METADATA]
    check_limits(len(names), sum(map(file.get_size, names)), limits)
    return {name: file.openstream(name).read() for name in names}
