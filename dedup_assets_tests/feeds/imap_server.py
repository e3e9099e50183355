"""A real Dovecot 2.3 on loopback, with a certificate of its own. It runs as root or as any other user."""

import grp
import os
import pwd
import select
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.message import EmailMessage
from pathlib import Path

from imapclient import IMAPClient

DOVECOT = shutil.which("dovecot", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
PASSWORD = "correct-horse"
"""Every user's password. Dovecot takes it as an XOAUTH2 token too."""

CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <{folder}/cert.pem
ssl_key = <{folder}/key.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
first_valid_gid = 0
mail_location = maildir:~/mail
mail_fsync = never
passdb {{
  driver = static
  args = password={password} nodelay=y
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/users/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {plain_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""


@dataclass
class Account:
    user: str
    location: str
    options: dict
    """The feed's options. `password_env` names MAIL_PASSWORD, which the test sets to PASSWORD."""
    client: IMAPClient
    """Logged in, for the test to put mail in and to look at it."""

    def deliver(self, message, folder="INBOX", arrived=None):
        if not self.client.folder_exists(folder):
            self.client.create_folder(folder)
        self.client.append(folder, message, msg_time=arrived)

    def renumber(self, folder, keep=reversed):
        """Makes the folder anew, as a restore does: a new UIDVALIDITY, and UIDs in the order of `keep(mails)`."""
        self.client.select_folder(folder, readonly=True)
        mails = list(self.client.fetch(self.client.search(), ["BODY.PEEK[]", "INTERNALDATE"]).values())
        self.client.unselect_folder()
        self.client.delete_folder(folder)
        for each in keep(mails):
            self.deliver(each[b"BODY[]"], folder, each[b"INTERNALDATE"])


@dataclass
class ImapServer:
    port: int
    plain_port: int
    """Offers STARTTLS."""
    ca_file: str

    def files_of(self, account):
        """Those of the mails in the inbox."""
        return sorted(Path(self.ca_file).parent.glob(f"users/{account.user}/mail/[cn][ue][rw]/*"))

    @contextmanager
    def relay(self, rewrite=lambda command: command, unasked=b""):
        """Gives the port of a server with other habits: it rewrites commands and says `unasked` at each UID command."""
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.ca_file, Path(self.ca_file).with_name("key.pem"))
        trusting = ssl.create_default_context(cafile=self.ca_file)

        def serve():
            with (
                suppress(OSError),
                tls.wrap_socket(listener.accept()[0], server_side=True) as client,
                trusting.wrap_socket(socket.socket(), server_hostname="127.0.0.1") as server,
            ):
                server.connect(("127.0.0.1", self.port))
                server.settimeout(30)
                client.sendall(server.recv(1 << 16))
                while data := (source := select.select([client, server], [], [])[0][0]).recv(1 << 16):
                    if source is server:
                        client.sendall(data)
                    else:
                        client.sendall(unasked if b" UID " in data else b"")
                        server.sendall(rewrite(data))

        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=serve, daemon=True).start()
            yield listener.getsockname()[1]

    @contextmanager
    def account(self):
        """A new, empty mailbox."""
        user = f"inbox-{uuid.uuid4().hex[:8]}@example.com"
        tls = ssl.create_default_context(cafile=self.ca_file)
        with IMAPClient("127.0.0.1", self.port, ssl_context=tls, timeout=30) as client:
            client.login(user, PASSWORD)
            options = {"password_env": "MAIL_PASSWORD", "ca_file": self.ca_file}
            yield Account(user, f"imaps://{user}@127.0.0.1:{self.port}", options, client)


def mail(subject, to="someone@example.com", text="Please find it attached.", **headers):
    message = EmailMessage()
    fields = {"From": "sender@example.org", "To": to, "Subject": subject, "Message-ID": f"<{uuid.uuid4()}@example.org>"}
    for name, value in (fields | headers).items():
        message[name.replace("_", "-")] = value
    message.set_content(text)
    return message.as_bytes(policy=message.policy.clone(linesep="\r\n"))


@contextmanager
def imap_server():
    # Not under pytest's own folder: that is closed to other users, and too deep for a socket's name.
    with tempfile.TemporaryDirectory(prefix="imap-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        server = ImapServer(*_free_ports(), str(folder / "cert.pem"))
        _prepare(folder, server)
        process = subprocess.Popen([DOVECOT, "-F", "-c", folder / "dovecot.conf"])
        try:
            _wait_for(server.plain_port, process)
            yield server
        finally:
            process.terminate()
            process.wait()


def _prepare(folder, server):
    owner = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")  # Dovecot reads no mail as root.
    folder.chmod(0o755)
    (folder / "users").mkdir()
    os.chown(folder / "users", owner.pw_uid, owner.pw_gid)
    certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -days 2"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *certificate.split(), *names.split()], cwd=folder, check=True, capture_output=True)
    who = {"user": owner.pw_name, "group": grp.getgrgid(owner.pw_gid).gr_name}
    (folder / "dovecot.conf").write_text(CONFIG.format(folder=folder, password=PASSWORD, **who, **vars(server)))


def _free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


def _wait_for(port, process):
    deadline = time.monotonic() + 30
    while process.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            return
        except ConnectionError:
            time.sleep(0.05)
    raise RuntimeError("Dovecot did not start")
