"""The three kinds of consumer, each as something that takes one change or raises."""

import hashlib
import hmac
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import msgspec

from dedup_assets.actions.handoff.folder import Folder
from dedup_assets.errors import DedupError, UsageError
from dedup_assets.feeds.credentials import secret_from
from dedup_assets.home import Home
from dedup_assets.plugins import load_plugin
from dedup_assets.reports.changes import Change
from dedup_assets.settings import ConsumerSettings

Receiver = Callable[[Change], object]
"""Raises OSError if the consumer is down, and anything else if it will not take this one change."""

_QUICK_RETRIES = (0.2, 1.0)
_DOWN = {401, 403, 404, 405, 408, 429, 502, 503, 504}


def open_receiver(home: Home, consumer: ConsumerSettings) -> AbstractContextManager[Receiver]:
    if consumer.kind == "webhook":
        return _webhook(consumer, home.settings.fetching.timeout)
    return nullcontext(
        Folder(home, consumer.target).write if consumer.kind == "folder" else load_plugin(consumer.target)
    )


def signature(secret: str, timestamp: str, body: bytes) -> str:
    return "sha256=" + hmac.new(secret.encode(), f"{timestamp}.".encode() + body, hashlib.sha256).hexdigest()


@contextmanager
def _webhook(consumer: ConsumerSettings, timeout: float) -> Iterator[Receiver]:
    import httpx

    if not consumer.secret_env:
        raise UsageError("a webhook needs secret_env, the variable that holds its signing secret")
    secret = secret_from(consumer.secret_env, UsageError)

    def post(change: Change) -> int:
        body, timestamp = msgspec.json.encode(change), str(int(time.time()))
        headers = {
            "Content-Type": "application/json",
            "Idempotency-Key": change.idempotency_key,
            "Webhook-Timestamp": timestamp,
            "Webhook-Signature": signature(secret, timestamp, body),
        }
        try:
            return client.post(consumer.target, content=body, headers=headers).status_code
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # The error's own text may hold the URL, and that a credential.
            raise ConnectionError(f"the webhook cannot be reached ({type(error).__name__})") from None

    def send(change: Change) -> None:
        status = post(change)
        for pause in _QUICK_RETRIES:
            if status >= 500:
                time.sleep(pause)
                status = post(change)
        if status >= 300:
            raise (ConnectionError if status in _DOWN or status < 400 else DedupError)(f"the webhook answered {status}")

    with httpx.Client(timeout=timeout) as client:
        yield send
