"""Contents that may be copies of each other: the leads by which they meet, and their variants."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct
from sqlalchemy import Connection, bindparam, delete, select, update

from dedup_assets.store.schema.intake import content_leads, contents
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


class Peer(Struct, gc=False):
    """A content that has a variant, with which a newcomer may be compared."""

    id: int
    owner: str
    media_type: str
    leads: bytes
    variant: int
    summaries: bytes | None


_FILED = select(content_leads.c.content).where(content_leads.c.lead.in_(KEYS))
_PEERS = select(*contents.c[Peer.__struct_fields__]).where(
    contents.c.id.in_(KEYS), contents.c.variant.is_not(None), contents.c.normaliser == bindparam("version")
)
_UNFILE = delete(content_leads).where(content_leads.c.content.in_(KEYS))
_GIVE_PROOF = (
    update(contents).where(contents.c.id.in_(KEYS), contents.c.proof.is_(None)).values(proof=bindparam("name"))
)


def filed_under(connection: Connection, leads: Collection[int]) -> set[int]:
    return {content for (content,) in for_keys(connection, _FILED, leads)}


def peers(connection: Connection, ids: Collection[int], version: str) -> list[Peer]:
    """Those of the contents whose leads are of this version, the earliest first."""
    return sorted((Peer(*row) for row in for_keys(connection, _PEERS, ids, version=version)), key=lambda peer: peer.id)


def new_variants(connection: Connection, count: int) -> range:
    """Numbers that no variant has ever had."""
    return bulk.allocate(connection, content_leads, count)


def save(
    connection: Connection, variants: Sequence[tuple[int, str | None, int]], leads: Sequence[tuple[int, int]]
) -> None:
    """Each of `variants` is a variant, a proof and a content; each of `leads` a lead and a content."""
    bulk.update(connection, contents, ("variant", "proof"), variants)
    bulk.insert(connection, content_leads, ("lead", "content"), sorted(leads), on_conflict="ignore")


def save_joined(connection: Connection, proofs: Mapping[int, str]) -> None:
    """The first content of a variant takes the proof of the first that joins it, in case it is delivered later."""
    for name in set(proofs.values()):
        for_keys(connection, _GIVE_PROOF, [content for content, each in proofs.items() if each == name], name=name)


def save_summaries(connection: Connection, summaries: Mapping[int, bytes]) -> None:
    """But for contents that have been purged or read again meanwhile."""
    statement = select(contents.c.id).where(contents.c.id.in_(KEYS), contents.c.leads.is_not(None))
    rows = [(summaries[content], content) for (content,) in for_keys(connection, statement, summaries)]
    bulk.update(connection, contents, ("summaries",), rows)


def unfile(connection: Connection, ids: Collection[int]) -> None:
    for_keys(connection, _UNFILE, ids)
