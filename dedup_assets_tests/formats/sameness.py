"""The same-text proof as the pipeline applies it, for two files in memory."""

from dedup_assets import formats
from dedup_assets.formats.look import look, looks_agree
from dedup_assets.settings import Reading
from dedup_assets.text.normalise import normalise

NO_OCR = formats.ReadOptions(reading=Reading(ocr=False))


def as_bytes(file):
    return file.encode() if isinstance(file, str) else file


def read(file, options=NO_OCR):
    return formats.read(as_bytes(file), options)


def text_of(file):
    return normalise(read(file)).text


def same(a, b):
    """Both files must be readable, so that a broken reader cannot pass for a careful one."""
    structures = [read(a), read(b)]
    hashes = [normalise(structure).text_hash for structure in structures]
    assert None not in hashes, [structure.problem for structure in structures]
    if hashes[0] != hashes[1]:
        return False
    looks = [b"" if each.plain else look(as_bytes(file), NO_OCR) for each, file in zip(structures, (a, b), strict=True)]
    assert looks_agree(*looks) == looks_agree(*reversed(looks))
    return looks_agree(*looks)
