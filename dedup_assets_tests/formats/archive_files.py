"""Small tar, gzip and 7z archives. Each maker takes names with their bytes."""

import gzip
import io
import tarfile
from functools import partial

import py7zr


def tarred(files, compression="", **options):
    """In place of bytes, a file may have a dictionary of its header's fields."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=f"w:{compression}", **options) as archive:
        for name, content in files.items() if isinstance(files, dict) else files:
            entry = tarfile.TarInfo(name)
            for field, value in (content if isinstance(content, dict) else {"size": len(content)}).items():
                setattr(entry, field, value)
            archive.addfile(entry, None if isinstance(content, dict) else io.BytesIO(content))
    return packed.getvalue()


def seven_zipped(files, onto=b"", **options):
    """One block, which is added `onto` an archive if one is given."""
    with py7zr.SevenZipFile(packed := io.BytesIO(onto), "a" if onto else "w", **options) as archive:
        for name, content in files.items() if isinstance(files, dict) else files:
            archive.writestr(content, name)
    return packed.getvalue()


def gzipped(content, name=""):
    with gzip.GzipFile(name, "wb", fileobj=(packed := io.BytesIO()), mtime=0) as file:
        file.write(content)
    return packed.getvalue()


MAKERS = {
    "tar": tarred,
    "tar.gz": lambda files: gzipped(tarred(files)),
    "tar.bz2": partial(tarred, compression="bz2"),
    "tar.xz": partial(tarred, compression="xz"),
    "7z": seven_zipped,
}
