"""A garbled file gives a model or is unreadable."""

from contextlib import suppress
from random import Random

import pymupdf
import pytest

from dedup_assets.errors import UnreadableError
from dedup_assets.formats import read_model
from dedup_assets_tests.formats.sameness import NO_OCR
from dedup_assets_tests.proofs.variants import FORMATS

ROUNDS = 60


def damaged(data, random):
    """With a stretch overwritten, dropped or repeated, or cut off there."""
    start = random.randrange(len(data))
    end = start + random.choice([1, 4, 40])
    middle = random.choice([random.randbytes(end - start), b"9" * (end - start), b"", data[start:end] * 3, None])
    return data[:start] if middle is None else data[:start] + middle + data[end:]


def with_a_damaged_stream(data, random):
    """What the page draws is garbled, and the objects around it are sound."""
    document = pymupdf.open(stream=data)
    number = random.choice(document[0].get_contents())
    document.update_stream(number, damaged(document.xref_stream(number), random))
    return document.tobytes()


@pytest.mark.parametrize("kind", FORMATS)
def test_a_garbled_file_gives_a_model_or_is_unreadable(kind):
    random, models = Random(kind), []
    for _ in range(ROUNDS):
        garble = random.choice([damaged, with_a_damaged_stream]) if "pdf" in kind else damaged
        data = garble(FORMATS[kind].file(FORMATS[kind].chosen(random)), random)
        with suppress(UnreadableError):
            models.append(read_model(data, NO_OCR))
    assert any(each.text for each in models) or kind == "picture"  # A picture has no model.
