"""Reads a file's bytes, whether it is plain or compressed."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import Any

from dedup_assets.tabular.table import DamagedTableError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_SIZE = 1 << 20
COMPRESSED_ENDINGS = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz")

_OPENERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    # Large dumps are packed with `--long=31`, and `pzstd` begins with a frame that is to be skipped.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(
        zstd.ZstdFile, options={zstd.DecompressionParameter.window_log_max: 31}
    ),
    rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}


@contextmanager
def open_stream(path: Path) -> Iterator["BufferedReader[Any]"]:
    """Opens a file, and unpacks it while it is read. Reading up to a cut or a fault raises DamagedTableError."""
    with BufferedReader(path.open("rb", 0), BLOCK_SIZE) as file:
        head = file.peek()[:10]
        opener = next((each for signature, each in _OPENERS.items() if re.match(signature, head)), None)
        if opener is None:
            yield file
            return
        try:
            with opener(file) as stream:
                yield stream
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            if getattr(error, "errno", None):  # The disk's fault. gzip and bzip2 report damage as OSError too.
                raise
            raise DamagedTableError("it is cut off or damaged, so rows are missing") from error


def read_head(path: Path, size: int) -> bytes:
    """Reads the first bytes, or those before a fault. Whoever reads on meets that fault too."""
    head = b""
    try:
        with open_stream(path) as file:
            while block := file.read1(size - len(head)):
                head += block
    except DamagedTableError:
        if not head:
            raise
    return head
