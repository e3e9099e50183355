"""Sends requests to a Dask cluster. Each Dask worker passes them to a pool of its own, so no file can take it down."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

from dedup_assets.errors import DedupError, UsageError
from dedup_assets.settings import Limits, Settings
from dedup_assets.store.files import Storage, ensure_token, stored_token
from dedup_assets.workers.pool import Failure, LocalPool, Submit

try:
    from distributed import Client, KilledWorker
except ImportError as error:
    raise UsageError("dask_scheduler needs a package: pip install 'dedup-assets[dask]'") from error

CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 120
_starting = threading.Lock()


class Deployment(NamedTuple):
    """What a Dask worker must have in common with the run."""

    release: str
    storage: Storage
    token: bytes
    limits: Limits


class DaskPool:
    def __init__(self, settings: Settings, storage: Storage) -> None:
        self._address = settings.dask_scheduler
        self._deployment = Deployment(version("dedup-assets"), storage, ensure_token(storage), settings.limits)
        try:
            self._client = Client(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError as error:
            raise DedupError(f"the Dask scheduler at {self._address} cannot be reached") from error
        except (ValueError, RuntimeError) as error:
            raise UsageError(f"dask_scheduler: {error}") from error
        self._executor = self._client.get_executor(pure=False)
        self._threads, self._counted_at, self._waiting_since = 0, 0.0, 0.0

    def processes(self) -> int:
        """At least one: an adaptive cluster starts its first worker only when a task is waiting."""
        if (now := time.monotonic()) - self._counted_at > 1:
            had_workers = bool(self._threads)
            try:
                self._threads = sum(self._client.nthreads().values())
            except (OSError, RuntimeError) as error:
                raise DedupError(f"the Dask scheduler at {self._address} was lost") from error
            self._counted_at = now
            if had_workers or self._threads:
                self._waiting_since = now
            elif now - self._waiting_since > WAIT_FOR_WORKERS_SECONDS:
                raise DedupError(f"the Dask scheduler at {self._address} has no workers")
        return max(self._threads, 1)

    @contextmanager
    def session(self) -> Iterator[Submit]:
        """Dask gives a lost worker's requests to another. If it gives up, the run fails and no file is blamed."""
        self._waiting_since = time.monotonic()
        try:
            yield lambda request: self._executor.submit(read_files, self._deployment, request)
        except (CancelledError, KilledWorker) as error:
            raise DedupError(f"the Dask cluster at {self._address} lost its scheduler or too many workers") from error

    def close(self) -> None:
        """A client that has lost its scheduler logs a traceback as it closes. The run has said it in one line."""
        log = logging.getLogger("distributed.client")
        was_disabled, log.disabled = log.disabled, True
        try:
            self._client.close()
        finally:
            log.disabled = was_disabled


def read_files(deployment: Deployment, request: bytes) -> bytes | Failure:
    """Answers a request on a Dask worker, whose dashboard shows this name."""
    with _starting:
        _check_deployment(deployment)
        pool = _pool(deployment.limits)
    return pool.call(request)


_pool = cache(LocalPool)


@cache
def _check_deployment(run: Deployment) -> None:
    """Refuses another release, and another disk, on which every file would be reported as missing."""
    if run.release != (own := version("dedup-assets")):
        raise UsageError(f"a Dask worker has dedup-assets {own}, and the run has {run.release}: install the same")
    if stored_token(run.storage) != run.token:
        raise UsageError(
            "a Dask worker cannot see the stored files: set storage_url, or mount the home at the same path there"
        )
