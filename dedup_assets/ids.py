"""Ids. Each follows from what it names, so a re-run, a race and a rebuilt home all give the same ones."""

from hashlib import blake2b


def digest(*parts: str) -> str:
    """Hashes the parts, and the borders between them, to 96 bits in hexadecimal."""
    framed = "".join([f"{len(part)}:{part}" for part in parts])
    return blake2b(framed.encode("utf-8", "surrogatepass"), digest_size=12).hexdigest()


def item_id(feed: str, owner: str, source_id: str) -> str:
    return digest(feed, owner, source_id)


def delivery_id(item: str, revision: int) -> str:
    return f"dlv_{item}_{revision}"


def item_and_revision(delivery: str) -> tuple[str, int] | None:
    """Splits a delivery's id, or returns None if it is no such id."""
    match delivery.split("_"):
        case ["dlv", item, revision] if revision.isdecimal() and len(revision) < 10:
            return item, int(revision)
    return None


def document_id(first_delivery: str) -> str:
    return f"doc_{digest(first_delivery)}"


def group_id(principal: str) -> str:
    return f"grp_{principal.removeprefix('doc_')}"


def principal_ids(group: str) -> list[str]:
    """Returns the ids that a group's principal may have: ours, or an adopted document's, which has no prefix."""
    own = group.removeprefix("grp_")
    return [f"doc_{own}", own]


def passage_id(owner: str, text: str) -> str:
    return f"psg_{digest(owner, text)}"


def review_id(*subjects: str) -> str:
    return f"rev_{digest(*sorted(subjects))}"


def idempotency_key(consumer: str, version: str, document: str, change_number: int) -> str:
    return f"chg_{digest(consumer, version, document, str(change_number))}"
