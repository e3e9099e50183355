"""The keys by which files that may be copies find each other."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec
from xxhash import xxh3_64_intdigest

from dedup_assets.proofs import Proof, Reading

Leads = dict[str, list[int]]
"""By the name of the proof that gave them."""

_LEADS = msgspec.msgpack.Decoder(Leads)


def packed_leads(proofs: Sequence[Proof], reading: Reading) -> bytes | None:
    """None for a file that no proof can compare."""
    leads = {proof.name: [_number(proof.name.encode() + lead) for lead in proof.leads(reading)] for proof in proofs}
    leads = {name: numbers for name, numbers in leads.items() if numbers}
    return msgspec.msgpack.encode(leads) if leads else None


def leads_of(packed: bytes, owner: str) -> Leads:
    """Mixed with the owner, so that the files of two never meet."""
    salt = _salt(owner)
    return {name: [number ^ salt for number in numbers] for name, numbers in _LEADS.decode(packed).items()}


@lru_cache(maxsize=4096)
def _salt(owner: str) -> int:
    return _number(owner.encode())


def _number(key: bytes) -> int:
    return xxh3_64_intdigest(key) >> 1
