"""Recognises tar and 7z archives and compressed files by their first bytes."""

import re
import tarfile

TAR = "application/x-tar"
GZIP = "application/gzip"
BZIP2 = "application/x-bzip2"
XZ = "application/x-xz"
SEVEN_ZIP = "application/x-7z-compressed"

_SIGNATURES = {
    GZIP: re.compile(rb"\x1f\x8b\x08"),
    BZIP2: re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"),
    XZ: re.compile(rb"\xfd7zXZ\0"),
    SEVEN_ZIP: re.compile(rb"7z\xbc\xaf\x27\x1c"),
}


def archive_type(head: bytes) -> str | None:
    """Ask this first: a tar begins with a member's name and bytes, which look like a file of another format."""
    if is_tar(head):
        return TAR
    return next((media_type for media_type, signature in _SIGNATURES.items() if signature.match(head)), None)


def is_tar(head: bytes) -> bool:
    """By the first header's checksum, since the oldest kind of tar has no signature."""
    block = head[: tarfile.BLOCKSIZE]
    if b"\0" not in block:
        return False
    try:
        tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
    except (tarfile.HeaderError, ValueError):
        return False
    return True
