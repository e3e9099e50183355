"""Runs Dagster's webserver and daemon on the home's instance, on loopback."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx

from dedup_assets.defs import instance
from dedup_assets.defs.partitions import first_day
from dedup_assets.errors import DedupError, LedgerError, UsageError
from dedup_assets.home import Home
from dedup_assets.settings import Settings

HOST = "127.0.0.1"

# `dg dev`, which Dagster now recommends instead, is another package and runs the same code.
_QUIETLY = ("-W", "ignore:Function `dev_command`")
_DEV = (sys.executable, *_QUIETLY, "-m", "dagster", "dev", "--host", HOST, "--log-level", "warning")
_WATCH_SECONDS = 5
_RELOAD = 'mutation { reloadRepositoryLocation(repositoryLocationName: "dedup_assets") { __typename } }'


def serve(settings: Settings, config: Path | None, port: int) -> None:
    """Until Ctrl-C or SIGTERM. Dagster's processes read the settings again, from `config` and the environment."""
    _require_free(port)
    with Home(settings) as home:
        named = {
            "DAGSTER_HOME": instance.prepare(home),
            "DEDUP_ASSETS_HOME": settings.home,
            "DEDUP_ASSETS_CONFIG": config,
        }
        environment = os.environ | {name: str(path) for name, path in named.items() if path}
        command = [*_DEV, "--port", str(port), "--workspace", str(instance.shipped("workspace.yaml"))]
        print(f"Dagster is starting at http://{HOST}:{port}; Ctrl-C ends it.", file=sys.stderr)
        # A shell starts a background job with SIGINT ignored. Dagster would inherit that, and ignore SIGTERM too.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        with subprocess.Popen(command, env=environment) as dagster:
            try:
                _follow_calendar(home, dagster, port)
            except KeyboardInterrupt:
                return
            finally:
                dagster.terminate()
                dagster.wait()
    if dagster.returncode:
        raise DedupError(f"Dagster ended with status {dagster.returncode}")


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UsageError(
            f"port {port} cannot be used ({os.strerror(error.errno or 0)}): choose one with --port"
        ) from error


def _follow_calendar(home: Home, dagster: "subprocess.Popen[bytes]", port: int) -> None:
    """Dagster fixes the calendar when it loads the definitions, so they are loaded again when an older day arrives."""
    shown = first_day(home)
    while True:
        with suppress(subprocess.TimeoutExpired):
            dagster.wait(_WATCH_SECONDS)
            return
        # The webserver may still be starting, or the database restarting: the next round tries again.
        with suppress(httpx.HTTPError, LedgerError):
            if (first := first_day(home)) < shown:
                url = f"http://{HOST}:{port}/graphql"
                httpx.post(url, json={"query": _RELOAD}, timeout=120, trust_env=False).raise_for_status()
                shown = first
