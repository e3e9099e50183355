"""Makes audits in the background, one at a time, and keeps the latest. An audit reads every invoice."""

import logging
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec import msgpack
from sqlalchemy import select

from dedup_assets.home import Home
from dedup_assets.review.payables import audit_process
from dedup_assets.review.payables.audit_process import AuditRequest, Findings
from dedup_assets.store.schema.base import counters

log = logging.getLogger(__name__)

_KEPT = 16
_SECONDS_AFTER_FAILURE = 30
_COUNTERS = select(counters).where(counters.c.name.in_(["deliveries", "changes", "decisions"])).order_by("name")


@dataclass
class AuditState:
    findings: Findings | None = None
    made_at: datetime | None = None
    counted: object = None
    """The ledger's counters when the findings were begun."""
    failed_at: float | None = None
    job: Future[None] | None = None

    @property
    def is_running(self) -> bool:
        return self.job is not None and not self.job.done()


class BackgroundAudits:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._thread = ThreadPoolExecutor(1, "audit")
        self._lock = threading.Lock()
        self._states: dict[AuditRequest, AuditState] = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False

    def latest(self, request: AuditRequest) -> AuditState:
        """Returns at once. If the ledger has changed since the last audit, it begins another."""
        counted = self._counters()
        with self._lock:
            state = self._states[request] = self._states.pop(request, AuditState())
            if len(self._states) > _KEPT and (dropped := self._states.pop(next(iter(self._states))).job):
                dropped.cancel()
            pausing = state.failed_at is not None and time.monotonic() < state.failed_at + _SECONDS_AFTER_FAILURE
            if state.counted != counted and not (state.is_running or pausing):
                state.job = self._thread.submit(self._renew, request, state)
            return state

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._process:
                self._process.kill()
        self._thread.shutdown(cancel_futures=True)

    def _counters(self) -> object:
        with self._home.ledger.read() as connection:
            return connection.execute(_COUNTERS).all()

    def _renew(self, request: AuditRequest, state: AuditState) -> None:
        try:
            counted, began = self._counters(), datetime.now(UTC)
            findings = msgpack.decode(self._run(request), type=Findings)
            state.made_at, state.findings, state.counted, state.failed_at = began, findings, counted, None
        except Exception:
            state.failed_at = time.monotonic()
            if not self._stopped:
                log.exception("The audit has failed")

    def _run(self, request: AuditRequest) -> bytes:
        # -P keeps the working directory, which may hold delivered files, off the path of modules.
        command = [sys.executable, "-P", "-m", audit_process.__name__]
        with self._lock:
            if self._stopped:
                raise InterruptedError
            pipe = subprocess.PIPE
            process = self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
        output, errors = process.communicate(pickle.dumps((self._home.settings, tuple(request))))
        if process.returncode:
            raise ChildProcessError(f"it exited with {process.returncode}: {errors.decode(errors='replace')}")
        return output
