"""Two files are one document if their readers give the same model, and the same remainder."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from hashlib import sha256
from itertools import chain, islice
from typing import NamedTuple

from xxhash import xxh3_128_digest

from dedup_assets.formats import type_name
from dedup_assets.proofs import model_diff
from dedup_assets.proofs.base import ComparedFile, FileDifference, ParsedFile, Proof
from dedup_assets.proofs.same_look import SameLook
from dedup_assets.store.packed_lists import CHUNK, PackedList
from dedup_assets.text.running_heads import NARROW_MARGIN
from dedup_assets.text.spelling import beyond_ascii, normalise_spelling

_NOT_IN_A_KEY = bytes(code for code in range(128) if not chr(code).isalnum()) + b"o"
"""Word prints an `o` as the bullet of a list's second level."""
_PAGED = ("pdf", "docx", "odt", "doc", "rtf")
_SPELLED_BY_FORMAT = re.compile("[•–\u2190-\u27bf\ue000-\uf8ff²³¹\u2070-\u209f]")


class SameText(Proof):
    name = "same_text"
    version = "3"

    def blocking_keys(self, reading: ParsedFile) -> list[bytes]:
        """The letters and digits, in their order; and the same without what a print repeats on every page."""
        if reading.text.text_hash is None:
            return []
        return list(dict.fromkeys(map(_key, _with_and_without_running_heads(reading))))

    def differences(self, first: ComparedFile, second: ComparedFile) -> Iterator[FileDifference] | None:
        return None if "image" in (first.type, second.type) else self._differences(first, second)

    def _differences(self, first: ComparedFile, second: ComparedFile) -> Iterator[FileDifference]:
        yield from model_diff.differences(first.model, second.model)
        one, other = first.model.pages, second.model.pages
        # Where two PDFs can be laid over each other, their pages show what no model can: a font that lies.
        if one and other and (one.drawn or other.drawn or one.pieces == other.pieces):
            yield from SameLook().differences(first, second) or ()

    def fingerprint(self, file: ComparedFile) -> bytes:
        if file.type == "pdf":
            from dedup_assets.formats.pdf.objects import digest_of_objects

            return digest_of_objects(file.data, file.options)
        model = file.model
        ordered = sorted(model.marks.items()), sorted(model.styles), sorted(model.remainder.items())
        return _digest(model.family, model.text, _AsDict(model.indents), model.tables, model.pictures, *ordered)

    def sketch(self, file: ComparedFile) -> bytes:
        """A digest of what has to be equal in any format: the remainder, links, shades and spacing."""
        model = file.model
        exact = [(kind, marks) for kind, marks in sorted(model.marks.items()) if kind in ("link", "shade", "spacing")]
        return _digest(sorted(model.remainder.items()), exact)


def _with_and_without_running_heads(reading: ParsedFile) -> Iterator[str]:
    """Yields each text in its plain spelling."""
    structure, text = reading
    kind = type_name(structure.media_type)
    is_sheet = kind == "pdf" and len(structure.page_sizes) == 1
    if kind in _PAGED and text.furniture and not is_sheet:
        paragraphs, furniture = list(map(_plain, text.paragraphs())), set(text.furniture)
        yield "".join(paragraphs)
        if len(furniture) < len(paragraphs):
            yield "".join([each for at, each in enumerate(paragraphs) if at not in furniture])
        return
    yield _plain(text.text)
    if is_sheet:
        foot = structure.page_sizes[0][1] - NARROW_MARGIN
        own = [
            each
            for each in structure.blocks
            if not each.boxes or (each.boxes[-1][3] > NARROW_MARGIN and each.boxes[0][1] < foot)
        ]
        if 0 < len(own) < len(structure.blocks):
            yield _plain(normalise_spelling(" ".join(each.text for each in own)))


def _key(text: str) -> bytes:
    return xxh3_128_digest(text.encode().translate(None, _NOT_IN_A_KEY))


def _plain(text: str) -> str:
    if text.isascii() or not _SPELLED_BY_FORMAT.search(beyond_ascii(text)):
        return text
    return _SPELLED_BY_FORMAT.sub(lambda found: _letters_of(found[0]), text)


@cache
def _letters_of(sign: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", sign)))


class _AsDict(NamedTuple):
    pairs: Sequence[tuple[int, float]]


def _digest(*parts: object) -> bytes:
    """The SHA-256 of the parts' `repr`. Digests are stored, so it must not depend on what is packed."""
    digest = sha256()
    for piece in _repr_in_pieces(parts):
        digest.update(piece.encode(errors="backslashreplace"))
    return digest.digest()


def _repr_in_pieces(value: object) -> Iterator[str]:
    inner: Iterator[Iterable[str]]
    if isinstance(value, _AsDict):
        pairs = iter(value.pairs)
        brackets, inner = "{}", ([repr(some)[1:-1]] for some in iter(lambda: dict(islice(pairs, CHUNK)), {}))
    elif isinstance(value, PackedList):
        brackets, inner = "[]", ([repr(some)[1:-1]] for some in value.chunks())
    elif type(value) is tuple and len(value) > 1:
        brackets, inner = "()", map(_repr_in_pieces, value)
    elif type(value) is list and value and type(value[0]) in (tuple, list, PackedList):
        brackets, inner = "[]", map(_repr_in_pieces, value)
    else:
        yield repr(value)
        return
    yield brackets[0]
    for at, pieces in enumerate(inner):
        yield from chain([", "] * bool(at), pieces)
    yield brackets[1]
