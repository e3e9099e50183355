"""Two PDFs or pictures are one document if they show the same, and hold the same letters and attached matter.

The imports within functions keep numpy, Pillow and PyMuPDF out of commands that compare nothing.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from xxhash import xxh3_128_digest

from dedup_assets.proofs.base import ComparedFile, FileDifference, ParsedFile, Proof

_WELL_NAMED = b"abcdeghjkmnopqrsuvwxyz012567"
"""Other programs misname the rest: they lose ligatures, and call dashes and quotation marks 3, 4, 8 or 9."""
_FIRST_BYTES_OF_SCRIPTS = bytes([*range(0xD0, 0xE2), *range(0xE4, 0xEE)])
"""In UTF-8, those of letters from Cyrillic to Hangul, but not of signs."""
_NEAR = 12
"""Grey levels by which the thumbnails of a page and its copy may differ anywhere."""


class SameLook(Proof):
    name = "same_look"
    version = "1"

    def blocking_keys(self, reading: ParsedFile) -> list[bytes]:
        """The keys of a file's pixels; and for a PDF with text, how often it has each letter, in whatever order."""
        structure = reading.structure
        if structure.media_type != "application/pdf" or reading.text.text_hash is None:
            return structure.pixel_keys
        import numpy as np

        counts = np.bincount(np.frombuffer(reading.text.text.encode(), np.uint8), minlength=256)
        counted = counts[list(_WELL_NAMED + _FIRST_BYTES_OF_SCRIPTS)].tolist()
        return [xxh3_128_digest(repr(counted).encode(), len(structure.page_sizes)), *structure.pixel_keys]

    def differences(self, first: ComparedFile, second: ComparedFile) -> Iterator[FileDifference] | None:
        if first.type == second.type == "pdf":
            from dedup_assets.proofs import pdf_pages

            return pdf_pages.differences(first, second)
        return _pixel_differences(first, second) if first.type == second.type == "image" else None

    def sketch(self, file: ComparedFile) -> bytes:
        if file.type != "pdf":
            return b""
        from dedup_assets.proofs.pdf_pages import thumbnail

        return thumbnail(file)

    def nearest(self, sketch: bytes, others: Sequence[bytes]) -> list[int]:
        import numpy as np

        own = np.frombuffer(sketch, np.uint8)
        theirs = b"".join(each if len(each) == len(sketch) else bytes(len(sketch)) for each in others)
        rows = np.frombuffer(theirs, np.uint8).reshape(len(others), len(sketch))
        distances = (np.maximum(rows, own) - np.minimum(rows, own)).max(axis=1, initial=0)
        return [at for at in distances.argsort(kind="stable").tolist() if distances[at] <= _NEAR]


def _pixel_differences(first: ComparedFile, second: ComparedFile) -> Iterator[FileDifference]:
    """Yields each frame of two picture files in which any pixel differs."""
    from PIL import ImageChops

    from dedup_assets.formats.image.reader import exact_frames

    both = zip_longest(exact_frames(first.data, first.options), exact_frames(second.data, second.options))
    for number, (one, other) in enumerate(both, 1):
        if one is None or other is None:
            yield FileDifference("the number of pages or frames")
            return
        if (one.size, one.mode) != (other.size, other.mode):
            shapes = (f"{each.width} by {each.height}, {each.mode}" for each in (one, other))
            yield FileDifference("pixels", f"page {number}", *shapes)
        elif one.tobytes() != other.tobytes():
            box = ImageChops.difference(one, other).getbbox(alpha_only=False) if one.mode.startswith("RGB") else None
            yield FileDifference("pixels", f"page {number}" + (f", from {box[:2]} to {box[2:]}" if box else ""))
