"""Two files are one document if their readers give the same model, and the same remainder."""

import re
import unicodedata
from collections.abc import Iterator
from hashlib import sha256

from xxhash import xxh3_128_digest

from dedup_assets.formats.model import Model
from dedup_assets.proofs import models
from dedup_assets.proofs.base import Difference, File, Proof, Reading
from dedup_assets.proofs.same_look import SameLook

_NOT_IN_A_LEAD = bytes(code for code in range(128) if not chr(code).isalnum()) + b"o"
"""Word prints an `o` as the bullet of a list's second level."""
_SPELLED_BY_FORMAT = re.compile("[•▪◦–\ue000-\uf8ff²³¹\u2070-\u209f]")


class SameText(Proof):
    name = "same_text"
    version = "3"

    def leads(self, reading: Reading) -> list[bytes]:
        """The letters and digits, in their order."""
        if reading.text.text_hash is None:
            return []
        text = reading.text.text
        if not text.isascii():
            text = _SPELLED_BY_FORMAT.sub(_plain, text)
        return [xxh3_128_digest(text.encode().translate(None, _NOT_IN_A_LEAD))]

    def differences(self, first: File, second: File) -> Iterator[Difference] | None:
        return None if "image" in (first.type, second.type) else self._differences(first, second)

    def _differences(self, first: File, second: File) -> Iterator[Difference]:
        yield from models.differences(first.model, second.model)
        one, other = first.model.pages, second.model.pages
        # Where two PDFs can be laid over each other, their pages show what no model can: a font that lies.
        if one and other and (one.drawn or other.drawn or one.pieces == other.pieces):
            yield from SameLook().differences(first, second) or ()

    def fingerprint(self, file: File) -> bytes:
        if file.type == "pdf":
            from dedup_assets.formats.pdf_objects import digest_of_objects

            return digest_of_objects(file.data, file.options)
        model = file.model
        return _digest(model.family, model.text, model.indents, model.tables, model.pictures, *_all_marks(model))

    def sketch(self, file: File) -> bytes:
        """Of what has to be equal in any format."""
        model = file.model
        exact = [(kind, marks) for kind, marks in sorted(model.marks.items()) if kind in ("link", "shade", "spacing")]
        return _digest(sorted(model.remainder.items()), exact)


def _plain(found: re.Match[str]) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", found[0])))


def _all_marks(model: Model) -> tuple[object, ...]:
    return sorted(model.marks.items()), sorted(model.styles), sorted(model.remainder.items())


def _digest(*parts: object) -> bytes:
    return sha256(repr(parts).encode(errors="backslashreplace")).digest()
