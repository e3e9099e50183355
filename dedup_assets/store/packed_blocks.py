"""Very many blocks, kept compressed in the form in which they are stored."""

from collections.abc import Iterator
from itertools import chain

import msgpack
import msgspec
import zstandard
from msgspec.structs import replace

from dedup_assets.records import Block, Structure
from dedup_assets.store.packed_lists import CHUNK, GrowingList, PackedList

_BLOCKS = msgspec.msgpack.Decoder(list[Block])


class PackedBlocks(PackedList[Block]):
    """A chunk is the MessagePack of its blocks, without an array's header."""

    most_unpacked = 50_000

    def encoded(self) -> Iterator[bytes]:
        """Yields the MessagePack of the list, in pieces."""
        yield _array_header(len(self))
        yield from (zstandard.decompress(packed) for _, packed in self._chunks)

    def _encode(self, items: list[Block]) -> bytes:
        return msgspec.msgpack.encode(items).removeprefix(_array_header(len(items)))

    def _decode(self, count: int, encoded: bytes) -> list[Block]:
        return _BLOCKS.decode(_array_header(count) + encoded)


class GrowingBlocks(GrowingList[Block]):
    form = PackedBlocks


collect_blocks = PackedBlocks.collect


def pack_in_pieces(structure: Structure, blocks: PackedBlocks, compressor: zstandard.ZstdCompressor) -> bytes:
    """Returns one frame with the MessagePack that the structure would have with a list of these blocks."""
    # Only the media type comes before the blocks.
    key = msgspec.msgpack.encode("blocks")
    head, _, tail = msgspec.msgpack.encode(replace(structure, blocks=[])).partition(key + _array_header(0))
    stream = compressor.compressobj(size=len(head + key + tail) + sum(map(len, blocks.encoded())))
    return b"".join([*map(stream.compress, chain([head, key], blocks.encoded(), [tail])), stream.flush()])


def unpack_in_pieces(packed: bytes) -> Structure:
    """Reads a stored structure without decompressing it whole. One stream finds the values, and another gives them."""
    finder = msgpack.Unpacker(zstandard.ZstdDecompressor().stream_reader(packed), max_buffer_size=0)
    source = zstandard.ZstdDecompressor().stream_reader(packed)

    def take(values: int) -> bytes:
        source.seek(finder.tell())
        for _ in range(values):
            finder.skip()
        return source.read(finder.tell() - source.tell())

    fields, blocks = {}, PackedBlocks()
    for _ in range(finder.read_map_header()):
        if (name := finder.unpack()) == "blocks":
            total = finder.read_array_header()
            for count in (min(CHUNK, total - start) for start in range(0, total, CHUNK)):
                blocks.add_encoded(count, take(count))
        else:
            fields[name] = msgspec.Raw(take(1))
    rest = msgspec.msgpack.decode(msgspec.msgpack.encode(fields), type=Structure)
    return replace(rest, blocks=blocks if len(blocks) > blocks.most_unpacked else list(blocks))


def _array_header(count: int) -> bytes:
    return msgpack.Packer().pack_array_header(count)
