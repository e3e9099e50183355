"""Undoes a body's Content-Encoding. Unlike httpx, it notices a body that is cut off, and unpacks it piece by piece."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import brotli

from dedup_assets.errors import FetchError
from dedup_assets.feeds.base import CHUNK_SIZE
from dedup_assets.tabular.streams import zstd

_CUT_OFF = "the body was cut off"
_MOST_CODINGS = 4


def decoded(chunks: Iterator[bytes], codings: Iterable[str]) -> Iterator[bytes]:
    """A name that is no coding is passed over: servers put `UTF-8` and `none` there."""
    decoders = [_DECODERS[name] for each in codings if (name := each.strip().lower().removeprefix("x-")) in _DECODERS]
    if len(decoders) > _MOST_CODINGS:
        raise FetchError("the body is packed too many times")
    for decoder in reversed(decoders):
        chunks = decoder(chunks)
    try:
        yield from chunks
    except (zlib.error, brotli.error, zstd.ZstdError) as error:
        raise FetchError("the body is not in the Content-Encoding that it states") from error


def _inflate(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Unpacks gzip, of any number of members, and deflate with or without its wrapper."""
    head = _at_least(2, b"", chunks)
    while head:
        wrapped = head.startswith(b"\x1f\x8b") or (head[0] & 0x0F == 8 and int.from_bytes(head[:2]) % 31 == 0)
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32 if wrapped else -zlib.MAX_WBITS)
        for data in chain([head], chunks):
            while not inflater.eof and (piece := inflater.decompress(data, CHUNK_SIZE)):
                yield piece
                data = inflater.unconsumed_tail
            if inflater.eof:
                break
        else:
            raise FetchError(_CUT_OFF)
        head = _at_least(2, inflater.unused_data, chunks)
        if not head.startswith(b"\x1f\x8b"):
            return


def _unbrotli(chunks: Iterator[bytes]) -> Iterator[bytes]:
    decompressor, began = brotli.Decompressor(), False
    for data in filter(None, chunks):
        began = True
        yield decompressor.process(data, output_buffer_limit=CHUNK_SIZE)
        while not decompressor.is_finished() and (
            (piece := decompressor.process(b"", output_buffer_limit=CHUNK_SIZE))
            or not decompressor.can_accept_more_data()
        ):
            yield piece
    if began and not decompressor.is_finished():
        raise FetchError(_CUT_OFF)


def _unzstd(chunks: Iterator[bytes]) -> Iterator[bytes]:
    data = b""
    while data := _at_least(1, data, chunks):
        frame = zstd.ZstdDecompressor()
        while not frame.eof:
            if frame.needs_input and not (data := _at_least(1, data, chunks)):
                raise FetchError(_CUT_OFF)
            yield frame.decompress(data, CHUNK_SIZE)
            data = b""
        data = frame.unused_data


def _uncompress(chunks: Iterator[bytes]) -> Iterator[bytes]:
    raise FetchError("the body is in the Content-Encoding `compress`, which cannot be read")


def _at_least(size: int, head: bytes, chunks: Iterator[bytes]) -> bytes:
    """Adds chunks to the head until it has this size, or they end."""
    while len(head) < size and (chunk := next(chunks, None)) is not None:
        head += chunk
    return head


_DECODERS: dict[str, Callable[[Iterator[bytes]], Iterator[bytes]]] = {
    "gzip": _inflate,
    "deflate": _inflate,
    "br": _unbrotli,
    "zstd": _unzstd,
    "compress": _uncompress,
}
