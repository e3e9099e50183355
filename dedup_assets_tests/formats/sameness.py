"""The proofs as the pipeline applies them, for two files in memory."""

from dedup_assets import formats, settings
from dedup_assets.proofs.base import ComparedFile, ParsedFile
from dedup_assets.proofs.same_look import SameLook
from dedup_assets.proofs.same_text import SameText
from dedup_assets.text.normalise import normalise

NO_OCR = formats.ReadOptions(reading=settings.ReadingSettings(ocr=False))
SAME_TEXT, SAME_LOOK = SameText(), SameLook()


def as_bytes(file):
    return file.encode() if isinstance(file, str) else file


def read(file, options=NO_OCR):
    return formats.read(as_bytes(file), options)


def text_of(file):
    return normalise(read(file)).text


def differences(a, b, proof=SAME_TEXT):
    return [str(each) for each in proof.differences(*(ComparedFile(as_bytes(each), NO_OCR) for each in (a, b)))]


def same(a, b, proof=SAME_TEXT):
    """Both files must be readable, so that a broken reader cannot pass for a careful one."""
    structures = [read(a), read(b)]
    keys = [set(proof.blocking_keys(ParsedFile(each, normalise(each)))) for each in structures]
    assert all(keys), [each.problem for each in structures]
    agree = not differences(a, b, proof)
    assert agree == (not differences(b, a, proof))
    fingerprints = [proof.fingerprint(ComparedFile(as_bytes(each), NO_OCR)) for each in (a, b)]
    assert agree or not fingerprints[0] or fingerprints[0] != fingerprints[1]
    return agree and not keys[0].isdisjoint(keys[1])


def parted(a, b):
    """Neither proof holds in either order, even if something were to nominate the pair."""
    files = [ComparedFile(as_bytes(each), NO_OCR) for each in (a, b)]
    for proof in (SAME_TEXT, SAME_LOOK):
        for pair in (files, files[::-1]):
            if (found := proof.differences(*pair)) is not None and next(found, None) is None:
                return False
    return files[0].type == "image" or SAME_TEXT.fingerprint(files[0]) != SAME_TEXT.fingerprint(files[1])
