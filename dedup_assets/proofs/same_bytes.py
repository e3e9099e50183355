"""Two files are one document if their bytes are equal.

It needs no blocking keys: the ledger knows each file by its SHA-256, which every live document claims.
"""

from collections.abc import Iterator

from dedup_assets.proofs.base import ComparedFile, FileDifference, Proof


class SameBytes(Proof):
    name = "same_bytes"
    version = "1"

    def differences(self, first: ComparedFile, second: ComparedFile) -> Iterator[FileDifference]:
        if first.data != second.data:
            yield FileDifference("the bytes differ", "", *(f"{len(each.data):,} bytes" for each in (first, second)))
