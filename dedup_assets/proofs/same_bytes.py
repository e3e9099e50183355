"""Two files are one document if their bytes are equal.

It needs no leads: the ledger knows each file by its SHA-256, which every live document claims.
"""

from collections.abc import Iterator

from dedup_assets.proofs.base import Difference, File, Proof


class SameBytes(Proof):
    name = "same_bytes"
    version = "1"

    def differences(self, first: File, second: File) -> Iterator[Difference]:
        if first.data != second.data:
            yield Difference("the bytes differ", "", *(f"{len(each.data):,} bytes" for each in (first, second)))
