"""Blocking keys: cheap keys that each proof takes of every file. Only files that share one are compared."""

from collections.abc import Sequence

import msgspec
from xxhash import xxh3_64_intdigest

from dedup_assets.proofs import ParsedFile, Proof

_BY_PROOF = msgspec.msgpack.Decoder(dict[str, list[int]])


def encode_keys(proofs: Sequence[Proof], reading: ParsedFile) -> bytes | None:
    """Encodes a file's blocking keys for the column `leads`. None for a file that no proof can compare."""
    keys = {proof.name: [_hash(proof.name.encode() + key) for key in proof.blocking_keys(reading)] for proof in proofs}
    keys = {name: hashes for name, hashes in keys.items() if hashes}
    return msgspec.msgpack.encode(keys) if keys else None


def decode_keys(packed: bytes | None, owner: str) -> dict[int, str]:
    """Returns each blocking key with the name of its proof. Keys are salted, so two owners' files never meet."""
    salt = _hash(owner.encode())
    return {key ^ salt: proof for proof, keys in _BY_PROOF.decode(packed).items() for key in keys} if packed else {}


def _hash(key: bytes) -> int:
    return xxh3_64_intdigest(key) >> 1
