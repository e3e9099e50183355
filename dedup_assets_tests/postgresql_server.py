"""A real PostgreSQL server on loopback."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2

PASSWORD = "hunter-two"
FOR_PRODUCTION = "-c shared_buffers=4GB -c max_wal_size=16GB -c checkpoint_timeout=30min"
"""As docs/deploying.md advises."""

_DEBIAN = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name), reverse=True)
INITDB = shutil.which("initdb", path=os.pathsep.join([os.environ.get("PATH", ""), *map(str, _DEBIAN)]))


class PostgresqlServer:
    def __init__(self, folder, durable):
        self.folder, self._tuning = folder, FOR_PRODUCTION if durable else "-c fsync=off"
        self.programs = Path(INITDB).resolve().parent
        self._process = None
        self.as_user = {}
        if os.getuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            self.as_user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        options = "-D data -U dedup --pwfile=password --auth=password -E UTF8 --no-locale --no-sync"
        subprocess.run([INITDB, *options.split()], cwd=folder, check=True, capture_output=True, **self.as_user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def url(self, database="postgres"):
        return f"postgresql://dedup:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        name = f"test_{uuid.uuid4().hex[:12]}"
        execute(self.url(), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def drop_database(self, url):
        execute(self.url(), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def start(self):
        options = f"-D data -h 127.0.0.1 -p {self.port} -c unix_socket_directories= {self._tuning}"
        with (self.folder / "log").open("ab") as log:
            command = [self.programs / "postgres", *options.split()]
            self._process = subprocess.Popen(command, cwd=self.folder, stderr=log, **self.as_user)
        deadline = time.monotonic() + 60
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                return execute(self.url(), "SELECT 1")
            except psycopg2.OperationalError:
                time.sleep(0.05)
        raise RuntimeError(f"PostgreSQL did not start:\n{(self.folder / 'log').read_text()}")

    def stop(self):
        """As a crash does: no checkpoint, and no word to clients."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()


def execute(url, sql):
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(sql)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def postgresql_server(*, durable=False):
    # Not under pytest's own folder, which is closed to other users.
    with tempfile.TemporaryDirectory(prefix="postgresql-") as folder:
        server = PostgresqlServer(Path(folder), durable)
        server.start()
        try:
            yield server
        finally:
            server.stop()
