"""A read-only SFTP file system that logs in only where known_hosts has the server's key.

fsspec's own accepts any key, waits for ever on a server that stalls, and keeps a connection that has been dropped.
"""

import re
import shlex
import stat
import weakref
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import fsspec
import paramiko
from fsspec.utils import infer_storage_options
from paramiko.hostkeys import HostKeyEntry, InvalidHostKey

from dedup_assets.errors import FeedError

T = TypeVar("T")

_KNOWN_HOSTS = ("~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts")
_PORT = 22


class KnownHost(paramiko.MissingHostKeyPolicy):
    """What known_hosts says of one server. Paramiko's own reading knows no patterns, markers or second keys."""

    def __init__(self, host: str, port: int, known_hosts: str | None) -> None:
        self._host, self._port = host, port
        self._name = host.lower() if port == _PORT else f"[{host.lower()}]:{port}"
        self._files = [Path(each).expanduser() for each in ([known_hosts] if known_hosts else _KNOWN_HOSTS)]
        self._keys: list[paramiko.PKey] = []
        self._revoked: list[paramiko.PKey] = []
        for file in self._files:
            with suppress(FileNotFoundError):
                for line in file.read_text("utf-8", "replace").splitlines():
                    self._add(line.split())

    def transport(self, *arguments: Any, **options: Any) -> paramiko.Transport:
        """Makes a transport that asks for a kind of key that is known: a server has one of each of several."""
        transport = paramiko.Transport(*arguments, **options)
        known, security = {key.get_name() for key in self._keys}, transport.get_security_options()
        security.key_types = sorted(
            security.key_types, key=lambda kind: re.sub(r"^rsa-sha2-\d+$", "ssh-rsa", kind) not in known
        )
        return transport

    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        """Decides on the server's key, before any login. The client knows no keys itself, so it always asks."""
        shown, file = f"the host key of {self._name} ({key.fingerprint})", self._files[0]
        if key in self._revoked:
            raise FeedError(f"{shown} is revoked, so no login was tried")
        if key not in self._keys:
            problem = "differs from the one in" if self._keys else "is not in"
            scan = shlex.join(["ssh-keyscan", "-p", str(self._port), self._host])
            raise FeedError(
                f"{shown} {problem} {file}, so no login was tried. "
                f"If the server's owner confirms that fingerprint, add it: {scan} >> {shlex.quote(str(file))}"
            )

    def _add(self, fields: list[str]) -> None:
        marker = fields.pop(0) if fields and fields[0].startswith(("@", "#")) else None
        # Like OpenSSH, it passes over a line that it cannot read.
        with suppress(InvalidHostKey, paramiko.SSHException, ValueError, AssertionError):
            is_about_server = fields and marker in (None, "@revoked") and self._is_among(fields[0].split(","))
            if is_about_server and (entry := HostKeyEntry.from_line(" ".join(fields))):
                (self._revoked if marker else self._keys).append(entry.key)

    def _is_among(self, patterns: list[str]) -> bool:
        matching = [each for each in patterns if self._matches(each.removeprefix("!"))]
        return bool(matching) and not any(each.startswith("!") for each in matching)

    def _matches(self, pattern: str) -> bool:
        if pattern.startswith("|1|"):
            return paramiko.HostKeys.hash_host(self._name, pattern) == pattern
        return bool(re.fullmatch(re.escape(pattern.lower()).replace(r"\*", ".*").replace(r"\?", "."), self._name))


class SftpFileSystem(fsspec.AbstractFileSystem):
    """For one thread. It connects when it is used, and again if the server has hung up."""

    protocol = ("sftp", "ssh")
    cachable = False

    def __init__(
        self, host: str, timeout: float, port: int = _PORT, known_hosts: str | None = None, **login: Any
    ) -> None:
        """`login` holds further arguments of `paramiko.SSHClient.connect`."""
        super().__init__()
        self._host, self._port, self._timeout, self._login = host, int(port), timeout, login
        self._known = KnownHost(host, self._port, known_hosts)
        self._client = paramiko.SSHClient()
        self._client.set_missing_host_key_policy(self._known)
        self._session: paramiko.SFTPClient | None = None
        self._refusal = ""
        weakref.finalize(self, self._client.close)

    @staticmethod
    def _get_kwargs_from_urls(path: str) -> dict[str, Any]:
        parts = infer_storage_options(path)
        return {name: parts[name] for name in ("host", "port", "username", "password") if name in parts}

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return _details(path, self._ask(lambda session: session.stat(path)))

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Any]:
        listed = self._ask(lambda session: session.listdir_attr(path))
        found = [_details(f"{path.rstrip('/')}/{each.filename}", each) for each in listed]
        return found if detail else [each["name"] for each in found]

    def _open(self, path: str, mode: str = "rb", **_: Any) -> paramiko.SFTPFile:
        return self._ask(lambda session: session.open(path, "rb"))

    def _ask(self, request: Callable[[paramiko.SFTPClient], T]) -> T:
        """That the server has hung up may show only in the next request, which is then made on a new connection."""
        session = self._sftp()
        try:
            return request(session)
        except (paramiko.SSHException, EOFError, OSError) as error:
            if isinstance(error, OSError) and not session.get_channel().closed:
                raise
            self._session = None
            return request(self._sftp())

    def _sftp(self) -> paramiko.SFTPClient:
        """Never logs in again after a refusal: a wrong password for every file would lock the account."""
        if self._refusal:
            raise FeedError(self._refusal)
        if self._session is None or self._session.get_channel().closed:
            self._client.close()
            waits = dict.fromkeys(("timeout", "banner_timeout", "auth_timeout", "channel_timeout"), self._timeout)
            try:
                self._client.connect(
                    self._host, self._port, transport_factory=self._known.transport, **waits | self._login
                )
            except paramiko.AuthenticationException as error:
                self._refusal = f"the server refused the login: {error}"
                raise FeedError(self._refusal) from None
            self._session = self._client.open_sftp()
            self._session.get_channel().settimeout(self._timeout)
        return self._session


def _details(path: str, attributes: paramiko.SFTPAttributes) -> dict[str, Any]:
    """A server may leave out any attribute. A link's size and time are not those of its file."""
    mode = attributes.st_mode or 0
    if stat.S_ISLNK(mode):
        return {"name": path, "type": "link", "size": None}
    changed = datetime.fromtimestamp(attributes.st_mtime, UTC) if attributes.st_mtime else None
    kind = "directory" if stat.S_ISDIR(mode) else "file"
    return {"name": path, "type": kind, "size": attributes.st_size, "mtime": changed}
