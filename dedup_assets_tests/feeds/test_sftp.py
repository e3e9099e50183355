"""Against OpenSSH's sshd on loopback, with keys of its own."""

import getpass
import os
import shutil
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from dedup_assets.errors import FeedError, FetchError
from dedup_assets_tests.conftest import IN_CI
from dedup_assets_tests.workers.hazards import eventually, has_ended

SSHD = shutil.which("sshd", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
CONFIG = """
ListenAddress 127.0.0.1:{port}
HostKey {folder}/ed25519
HostKey {folder}/rsa
AuthorizedKeysFile {folder}/user.pub
PidFile none
StrictModes no
KbdInteractiveAuthentication no
DisableForwarding yes
Subsystem sftp internal-sftp
ForceCommand internal-sftp -R
"""

pytestmark = pytest.mark.skipif(not SSHD and not IN_CI, reason="needs sshd (Debian: openssh-server)")


class Server:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "log"
        for name, kind in {"ed25519": "ed25519", "rsa": "rsa -b 2048", "user": "ed25519", "other": "ed25519"}.items():
            subprocess.run(["ssh-keygen", "-q", "-N", "", "-f", folder / name, "-t", *kind.split()], check=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (folder / "config").write_text(CONFIG.format(folder=folder, port=self.port))
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        self.log.touch()
        self.process = subprocess.Popen([SSHD, "-D", "-f", folder / "config", "-E", self.log])

    def known_hosts(self, lines):
        keys = {path.stem: path.read_text().strip() for path in self.folder.glob("*.pub")}
        return lines.format(host=f"[127.0.0.1]:{self.port}", port=self.port, **keys)

    def passwords_tried(self):
        return self.log.read_text().count("Failed password")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("sshd"))
    try:
        eventually(lambda: "Server listening" in server.log.read_text())
        yield server
    finally:
        server.process.terminate()
        server.process.wait()


@pytest.fixture
def known_hosts(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    (tmp_path / ".ssh").mkdir()
    return tmp_path / ".ssh/known_hosts"


@pytest.fixture
def inbox(server, known_hosts, tmp_path, opened):
    """A feed of a folder with one file, which logs in with a key."""
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text("a")
    location = f"sftp://{getpass.getuser()}@127.0.0.1:{server.port}{tmp_path}/in"
    return lambda **more: opened(location, options={"storage": {"key_filename": str(server.folder / "user"), **more}})


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("", "is not in .*known_hosts"),
        ("127.0.0.1 {ed25519}\n# {host} {ed25519}", "is not in"),
        ("*,!{host} {ed25519}", "is not in"),
        ("{host} {other}", "differs from"),
        ("{host} {ed25519}\n@revoked * {ed25519}", "is revoked"),
    ],
)
def test_no_password_goes_to_a_server_whose_key_is_not_known(server, known_hosts, opened, lines, words):
    known_hosts.write_text(server.known_hosts(lines))
    before = server.passwords_tried()
    with pytest.raises(FeedError, match=words) as raised:
        opened(f"sftp://no-such-clerk:hunter2@127.0.0.1:{server.port}/in").items()
    assert "hunter2" not in str(raised.value)
    assert server.passwords_tried() == before


def test_a_wrong_password_is_tried_once(server, known_hosts, opened):
    known_hosts.write_text(server.known_hosts("{host} {ed25519}"))
    before, feed = server.passwords_tried(), opened(f"sftp://no-such-clerk:hunter2@127.0.0.1:{server.port}/in")
    for _ in range(2):
        with pytest.raises(FeedError, match="refused the login"):
            feed.items()
    eventually(lambda: server.passwords_tried() == before + 1)


def test_the_command_in_the_message_adds_the_host_also_for_hashed_names(inbox, known_hosts):
    with pytest.raises(FeedError, match="SHA256:") as raised:
        inbox().items()
    subprocess.run(str(raised.value).partition("add it: ")[2], shell=True, check=True, capture_output=True)
    assert inbox().read() == b"a"
    subprocess.run(["ssh-keygen", "-H", "-f", known_hosts], check=True, capture_output=True)
    assert inbox().read() == b"a"


@pytest.mark.parametrize(
    "lines", ["{host} {rsa}", "@cert-authority * {other}\n{host} ssh-rsa x\n{host} {other}\n[127.0.*]:{port} {ed25519}"]
)
def test_any_known_key_of_the_server_will_do(server, inbox, tmp_path, lines):
    (tmp_path / "hosts").write_text(server.known_hosts(lines))
    assert inbox(known_hosts=str(tmp_path / "hosts")).read() == b"a"


def test_files_are_read_whole_also_after_the_server_has_hung_up(server, inbox, known_hosts, tmp_path):
    known_hosts.write_text(server.known_hosts("{host} {ed25519}"))
    files = {"a.txt": b"a", "why? #1/é [2].txt": os.urandom(100_000), "why? #1/empty": b""}
    (tmp_path / "in/why? #1").mkdir()
    for name, data in files.items():
        (tmp_path / "in" / name).write_bytes(data)
    (tmp_path / "in/link").symlink_to("a.txt")
    feed = inbox()
    items = feed.items()
    assert [name for name, item in items.items() if item.recheck] == ["link"]
    sessions = psutil.Process(server.process.pid).children()
    for each in sessions:
        each.terminate()
    eventually(lambda: all(map(has_ended, sessions)))
    assert {name: feed.read(item) for name, item in items.items()} == files | {"link": b"a"}
    assert feed.feed.fetch(items["a.txt"], items["a.txt"].stamp) is None
    (tmp_path / "in/a.txt").unlink()
    with pytest.raises(FetchError, match="not found"):
        feed.read(items["a.txt"])
