"""Large values of a content: inline bytes, structure and text, each compressed."""

import threading
from collections.abc import Collection, Sequence

import msgspec
import zstandard
from sqlalchemy import Connection, Table, select

from dedup_assets.records import NormalisedText, Structure
from dedup_assets.store.packed_blocks import PackedBlocks, pack_in_pieces, unpack_in_pieces
from dedup_assets.store.schema.intake import inline_bytes, structures, texts
from dedup_assets.store.sql import bulk

_SELECT = {table: select(table).where(table.c.content.in_(bulk.KEYS)) for table in (inline_bytes, structures, texts)}
_STRUCTURE = msgspec.msgpack.Decoder(Structure)
_TEXT = msgspec.msgpack.Decoder(NormalisedText)
_LARGE = 4 << 20
"""Bytes of a structure, above which its blocks are counted before they are made."""
_FAST = zstandard.ZstdCompressionParameters.from_level(1, min_match=7)
"""In short texts, short matches save next to no space, and cost a fifth of the time each way."""


class _PageSizes(msgspec.Struct):
    page_sizes: list[tuple[int, int]] = []


class _Codecs(threading.local):
    """A compressor and a decompressor for each thread: they are costly to make, and cannot be shared."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(compression_params=_FAST).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()


def pack(value: bytes | Structure | NormalisedText) -> bytes:
    if isinstance(value, Structure) and type(value.blocks) is PackedBlocks:
        return pack_in_pieces(value, value.blocks, zstandard.ZstdCompressor(compression_params=_FAST))
    return _codecs.compress(value if isinstance(value, bytes) else msgspec.msgpack.encode(value))


def unpack_bytes(packed: bytes) -> bytes:
    return _codecs.decompress(packed)


def unpack_structure(packed: bytes) -> Structure:
    if zstandard.frame_content_size(packed) > _LARGE:
        return unpack_in_pieces(packed)
    return _STRUCTURE.decode(unpack_bytes(packed))


def unpack_text(packed: bytes) -> NormalisedText:
    return _TEXT.decode(unpack_bytes(packed))


def load_packed(connection: Connection, table: Table, contents: Collection[int]) -> dict[int, bytes]:
    return dict(bulk.for_keys(connection, _SELECT[table], contents))


def save_packed(connection: Connection, table: Table, values: Sequence[tuple[int, bytes]]) -> None:
    bulk.insert(connection, table, ("content", "data"), values, on_conflict="update")


def load_structures(connection: Connection, contents: Collection[int]) -> dict[int, Structure]:
    return {key: unpack_structure(packed) for key, packed in load_packed(connection, structures, contents).items()}


def load_page_sizes(connection: Connection, content: int) -> list[tuple[int, int]]:
    """Is much quicker than loading a long file's structure."""
    packed = load_packed(connection, structures, [content]).get(content)
    return msgspec.msgpack.decode(unpack_bytes(packed), type=_PageSizes).page_sizes if packed else []


def load_texts(connection: Connection, contents: Collection[int]) -> dict[int, NormalisedText]:
    return {key: unpack_text(packed) for key, packed in load_packed(connection, texts, contents).items()}
