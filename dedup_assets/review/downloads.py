"""Names a download so that it opens in the right program. A source id can be any text, such as a manifest's `id`."""

import mimetypes
import re

from dedup_assets.reports.search.unstored import last_part
from dedup_assets.review.wording import file_name

_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}$|\.7z$")


def download_name(source_id: str, location: str, media_type: str | None) -> str:
    """Takes the file's own name, and else the source id with the extension of the file's type."""
    # A row's own text is located by its table and its id, and has no name.
    own = "" if location.endswith(f"#{source_id}") else last_part(location)
    name = next(filter(_EXTENSION.search, (own, file_name(source_id))), None)
    return name or file_name(source_id) + (mimetypes.guess_extension(media_type or "") or "")
