"""The LSH index of all fingerprints: sorted segments in the cache folder, mapped into memory.

The ledger is the truth. It says which segments there are, and one that is missing or damaged is built from it.
"""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from dedup_assets.stages.near_duplicate_groups import fingerprints
from dedup_assets.stages.near_duplicate_groups.fingerprints import Segment
from dedup_assets.stages.near_duplicate_groups.forgetting import INDEX_FOLDER
from dedup_assets.store.files import LocalStorage
from dedup_assets.text import lsh

KEY = np.dtype("<u4")


class BandIndex:
    def __init__(self, cache: Path, width: int) -> None:
        self._cache = cache
        self._width = width
        self._open: dict[str, lsh.Buckets] = {}

    def segments(self, connection: Connection, plan: list[Segment]) -> list[lsh.Buckets]:
        held = self._open
        wanted = {each.token: held[each.token] if each.token in held else self._load(connection, each) for each in plan}
        if wanted.keys() != held.keys():
            # Replaced whole, so that another thread sees the old segments or the new.
            self._open = wanted
            for path in set((self._cache / INDEX_FOLDER).glob("*")) - {self._cache / self._name(each) for each in plan}:
                with suppress(OSError):
                    path.unlink()
        return list(wanted.values())

    def everything(self, connection: Connection, plan: list[Segment]) -> list[lsh.Buckets]:
        return [*self.segments(connection, plan), self._build(connection, fingerprints.tail_start(plan), 1 << 62)]

    def _name(self, segment: Segment) -> str:
        return f"{INDEX_FOLDER}/{segment.token}-{self._width}.npy"

    def _load(self, connection: Connection, segment: Segment) -> lsh.Buckets:
        path = self._cache / self._name(segment)
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(path, mmap_mode="r"))
        built = self._build(connection, segment.first, segment.last)
        # A cache that cannot be written costs time, not the run.
        with suppress(OSError):
            with LocalStorage(str(self._cache)).create(self._name(segment)) as file:
                np.save(file, built)
            return np.asarray(np.load(path, mmap_mode="r"))
        return built

    def _build(self, connection: Connection, first: int, last: int) -> lsh.Buckets:
        ids: list[int] = []
        keys = bytearray()
        for page in fingerprints.keys_between(connection, first, last, self._width * KEY.itemsize):
            page_ids, page_keys = zip(*page, strict=True)
            ids += page_ids
            keys += b"".join(page_keys)
        return lsh.buckets(np.frombuffer(keys, KEY).reshape(-1, self._width), np.array(ids, np.int64))


band_index = lru_cache(maxsize=4)(BandIndex)
"""The index of a cache folder, which stays open between calls."""
