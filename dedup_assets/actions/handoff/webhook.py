"""Posts changes to a consumer's webhook, signed with HMAC-SHA256."""

import hmac
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec

from dedup_assets.errors import DedupError, UsageError
from dedup_assets.feeds.credentials import secret_from_env
from dedup_assets.reports.changes import Change
from dedup_assets.reports.queries.passages import PassageChange
from dedup_assets.settings import ConsumerSettings

_WAITS = (0, 0.2, 1.0)
"""Seconds before each attempt, for as long as the answer is a 5xx."""
_DOWN = {401, 403, 404, 405, 408, 429, 502, 503, 504}


@contextmanager
def open_webhook(consumer: ConsumerSettings, timeout: float) -> Iterator[Callable[[Change | PassageChange], None]]:
    import httpx

    if not consumer.secret_env:
        raise UsageError("a webhook needs secret_env, the variable that holds its signing secret")
    secret = secret_from_env(consumer.secret_env, UsageError).encode()

    def post(change: Change | PassageChange) -> int:
        body, timestamp = msgspec.json.encode(change), str(int(time.time()))
        headers = {
            "Content-Type": "application/json",
            "Idempotency-Key": change.idempotency_key,
            "Webhook-Timestamp": timestamp,
            "Webhook-Signature": "sha256=" + hmac.new(secret, f"{timestamp}.".encode() + body, "sha256").hexdigest(),
        }
        try:
            return client.post(consumer.target, content=body, headers=headers).status_code
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # The error's own text may hold the URL, and that a credential.
            raise ConnectionError(f"the webhook cannot be reached ({type(error).__name__})") from None

    def send(change: Change | PassageChange) -> None:
        for wait in _WAITS:
            time.sleep(wait)
            if (status := post(change)) < 500:
                break
        if status >= 300:
            raise (ConnectionError if status in _DOWN or status < 400 else DedupError)(f"the webhook answered {status}")

    with httpx.Client(timeout=timeout) as client:
        yield send
