import pickle
import random

import msgspec
import pytest

from dedup_assets import formats, invoices
from dedup_assets.store import blobs, packed_blocks, packed_lists
from dedup_assets.store.packed_blocks import PackedBlocks
from dedup_assets.text import long_texts
from dedup_assets.text.normalise import normalise

CELLS = ["12", "", "é", '"two\nlines"', '"hy-\nphen"', '"a ""b"", c"', " x  y ", "ﬁn"]
INVOICE = "Invoice,INV-1001\nDate,2026-03-01\nFrom,Acme Ltd\nWidgets,100.00\nVAT,20.00\nTotal,GBP 120.00\n"


def everything(data):
    structure = formats.read(data, formats.ReadOptions())
    stored = blobs.pack(structure)
    loaded = pickle.loads(pickle.dumps(blobs.unpack_structure(stored)))
    parts = [loaded.blocks[at] for at in (0, -1, slice(4, 9), slice(2, None, 3), slice(None, None, -2), slice(5, 2))]
    results = blobs.unpack_bytes(stored), msgspec.structs.replace(loaded, blocks=list(loaded.blocks)), parts
    return type(structure.blocks), type(loaded.blocks), results, normalise(loaded), invoices.read_invoice(loaded)


@pytest.mark.parametrize("seed", range(8))
def test_packed_blocks_give_the_results_and_the_stored_bytes_of_a_list(seed, monkeypatch):
    choose = random.Random(seed).choices
    rows = (",".join([str(row), "x", *choose(CELLS, k=3)]) for row in range(30))
    data = ("\r\n".join(rows) if seed else INVOICE).encode()
    expected = everything(data)
    monkeypatch.setattr(PackedBlocks, "most_unpacked", 5)
    for module in (packed_blocks, packed_lists):
        monkeypatch.setattr(module, "CHUNK", 3 + 3 * seed)
    monkeypatch.setattr(blobs, "_LARGE", 0)
    monkeypatch.setattr(long_texts, "_CHARACTERS_AT_ONCE", seed)
    monkeypatch.setattr(long_texts, "_PIECES_AT_ONCE", 2)
    assert expected[:2] == (list, list) and (seed or expected[-1])
    assert everything(data) == (PackedBlocks, PackedBlocks, *expected[2:])
