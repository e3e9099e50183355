"""Very many blocks, kept compressed. As objects, the cells of a table take 40 times the size of its file."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import msgpack
import msgspec
import zstandard
from msgspec.structs import replace
from toolz import partition_all

from dedup_assets.records import Block, Structure

MOST_UNPACKED = 50_000
_CHUNK = 4_096
_BLOCKS = msgspec.msgpack.Decoder(list[Block])


class PackedBlocks(Sequence[Block]):
    """To be read in order. It gives out copies, so a change to one is lost."""

    def __init__(self, chunks: Iterable[tuple[int, bytes]]) -> None:
        """Takes the number of blocks in each chunk, and their MessagePack without an array's header."""
        compress = zstandard.ZstdCompressor(level=1).compress
        # Its result keeps as much memory as its input has, and a copy does not.
        self._chunks = [(count, bytes(memoryview(compress(encoded)))) for count, encoded in chunks]

    def __len__(self) -> int:
        return sum(count for count, _ in self._chunks)

    def __iter__(self) -> Iterator[Block]:
        return self._from(0)

    def __getitem__(self, at: Any) -> Any:
        wanted = range(len(self))[at]
        if isinstance(wanted, int):
            return next(self._from(wanted))
        if wanted.step < 0:
            return list(self)[at]
        return list(islice(self._from(wanted.start), 0, max(wanted.stop - wanted.start, 0), wanted.step))

    def encoded(self) -> Iterator[bytes]:
        """Yields the MessagePack of the list, in pieces."""
        yield _array_header(len(self))
        yield from (zstandard.decompress(packed) for _, packed in self._chunks)

    def _from(self, start: int) -> Iterator[Block]:
        for count, packed in self._chunks:
            if start < count:
                yield from _BLOCKS.decode(_array_header(count) + zstandard.decompress(packed))[start:]
            start = max(start - count, 0)


def collect_blocks(blocks: Iterable[Block]) -> Sequence[Block]:
    """Returns a list, unless there are too many for one."""
    remaining = iter(blocks)
    if len(first := list(islice(remaining, MOST_UNPACKED + 1))) <= MOST_UNPACKED:
        return first
    chunks = partition_all(_CHUNK, chain(first, remaining))
    return PackedBlocks(
        (len(each), msgspec.msgpack.encode(each).removeprefix(_array_header(len(each)))) for each in chunks
    )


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

    fields, blocks = {}, PackedBlocks(())
    for _ in range(finder.read_map_header()):
        if (name := finder.unpack()) == "blocks":
            total = finder.read_array_header()
            counts = [min(_CHUNK, total - start) for start in range(0, total, _CHUNK)]
            blocks = PackedBlocks((count, take(count)) for count in counts)
        else:
            fields[name] = msgspec.Raw(take(1))
    rest = msgspec.msgpack.decode(msgspec.msgpack.encode(fields), type=Structure)
    return replace(rest, blocks=blocks if len(blocks) > MOST_UNPACKED else list(blocks))


def _array_header(count: int) -> bytes:
    return msgpack.Packer().pack_array_header(count)
