import imaplib
import json
import re
import socket
from datetime import UTC, date, datetime
from urllib.parse import parse_qs

import pytest

from dedup_assets.errors import FeedError, FetchError, UsageError
from dedup_assets.feeds.mailbox import feed as mailbox_module
from dedup_assets.feeds.mailbox import imap
from dedup_assets.records import NO_OWNER
from dedup_assets_tests.conftest import IN_CI
from dedup_assets_tests.feeds.imap_server import DOVECOT, PASSWORD, imap_server, mail
from dedup_assets_tests.feeds.web_server import Reply

pytestmark = pytest.mark.skipif(not DOVECOT and not IN_CI, reason="needs Dovecot (Debian: dovecot-imapd)")


@pytest.fixture(scope="module")
def server():
    with imap_server() as running:
        yield running


@pytest.fixture
def account(server, monkeypatch):
    monkeypatch.setenv("MAIL_PASSWORD", PASSWORD)
    with server.account() as new:
        yield new


@pytest.fixture
def mailbox(account, opened, tmp_path):
    def open_mailbox(options=(), location=account.location, settings=(), **feed):
        given = {name: value for name, value in (account.options | dict(options)).items() if value}
        return opened(location, options=given, settings={"home": tmp_path, **dict(settings)}, **feed)

    return open_mailbox


def test_mail_is_read_whole_from_several_folders_and_left_unread(account, mailbox, monkeypatch):
    monkeypatch.setattr(mailbox_module, "PART_SIZE", 100)
    monkeypatch.setattr(mailbox_module, "PAGE_SIZE", 1)
    mails = [mail("one"), mail("two"), mail("three")]
    for message, folder in zip(mails, ["INBOX", "INBOX", "Büro Süd"], strict=True):
        account.deliver(message, folder, arrived=datetime(2026, 3, 1, 23, 30, tzinfo=UTC))
    feed = mailbox({"folders": ["INBOX", "Büro Süd"]}, include=["*.pdf"], settings={"timezone": "Europe/Berlin"})
    items = list(feed.listing())
    assert [feed.read(item) for item in items] == mails
    assert feed.read_later(items[2]) == mails[2]
    assert {item.day for item in items} == {date(2026, 3, 2)}
    account.client.select_folder("INBOX", readonly=True)
    assert len(account.client.search("UNSEEN")) == 2


def test_the_cursor_passes_over_known_mail_but_a_mirror_lists_it_all(account, mailbox):
    inbox, mirror = mailbox(), mailbox(mode="mirror")
    assert inbox.items() == {}
    account.deliver(mail("one"))
    assert [len(feed.items()) for feed in (inbox, inbox, mirror, mirror)] == [1, 0, 1, 1]
    account.deliver(new := mail("two"))
    assert [inbox.read(item) for item in inbox.listing()] == [new]


def test_ids_and_pending_fetches_outlive_a_change_of_uidvalidity(account, mailbox):
    mails = [mail(subject) for subject in ("one", "two", "gone")]
    for message in mails:
        account.deliver(message, "Bills")
    feed = mailbox(location=f"{account.location}/Bills")
    one, two, gone = feed.listing()
    account.renumber("Bills", keep=lambda old: [old[1], old[0]])
    account.deliver(new := mail("new"), "Bills")
    assert [feed.read_later(one), feed.read_later(two), feed.read(one)] == [mails[0], mails[1], mails[0]]
    with pytest.raises(FetchError, match="no longer"):
        feed.read_later(gone)
    after = list(feed.listing())
    assert [item.source_id for item in after[:2]] == [two.source_id, one.source_id]
    assert feed.read(after[2]) == new


def test_mails_with_the_same_header_are_both_listed(account, mailbox):
    first = mail("scan", text="page 1")
    for message in (mails := [first, first.replace(b"page 1", b"page 2")]):
        account.deliver(message)
    feed = mailbox()
    assert [feed.read(item) for item in feed.items().values()] == mails


def test_the_owner_comes_from_the_recipients(account, mailbox):
    account.deliver(mail("one", "Accounts <ACME@example.com>", Delivered_To=account.user))
    account.deliver(mail("both", "acme@example.com, x@example.org", Cc="globex@example.com"))
    account.deliver(mail("blind copy", "undisclosed-recipients:;", X_Original_To="initech@example.com"))
    account.deliver(mail("nobody's", "acme@example.com.example.org"))
    owners = [item.owner for item in mailbox(owner_pattern="{owner}@example.com").listing()]
    assert owners == ["acme", "acme", "globex", "initech", NO_OWNER]


def test_a_missing_folder_fails_the_listing_after_the_others(account, mailbox):
    account.deliver(mail("one"))
    listing = mailbox({"folders": ["Typo", "INBOX"]}).listing()
    assert next(listing).metadata == {"folder": "INBOX"}
    with pytest.raises(FeedError, match="folder Typo"):
        next(listing)


def test_mails_that_the_server_cannot_read_hold_up_no_other_and_are_taken_later(server, account, mailbox, monkeypatch):
    monkeypatch.setattr(mailbox_module, "MOST_FAILURES", 2)
    for message in (mails := [mail(subject) for subject in ("one", "bad", "gone", "four")]):
        account.deliver(message)
    bad, gone = (
        next(f for f in server.files_of(account) if b"Subject: " + s in f.read_bytes()) for s in (b"bad", b"gone")
    )
    for file in (bad, gone):
        file.chmod(0)
    feed, items = mailbox(), []
    for listed in (1, 2):
        with pytest.raises(FeedError, match=r"UID 2, 3\)"):
            items.extend(feed.listing())
        assert len(items) == listed
    for file in server.files_of(account):
        file.chmod(0o600)
        if b"Subject: gone" in file.read_bytes():
            file.unlink()
    items.extend(feed.listing())
    assert [feed.read(item) for item in items] == [mails[0], mails[3], mails[1]]
    assert feed.items() == {}


def test_a_cursor_of_an_earlier_release_is_understood(account, mailbox):
    for subject in ("one", "two"):
        account.deliver(mail(subject))
    feed = mailbox()
    feed.cursor.value = json.dumps({"INBOX": [account.client.select_folder("INBOX")[b"UIDVALIDITY"], 1]})
    assert [item.stamp[-2:] for item in feed.listing()] == [":2"]


@pytest.mark.parametrize(
    "habits",
    [
        {},
        {"rewrite": lambda command: re.sub(rb"<\d+\.\d+>", b"", command)},
        {"rewrite": lambda command: re.sub(rb"\.\d+>", b".70>", command)},
        {"rewrite": lambda command: re.sub(rb"\.\d+>", b".99999>", command)},
        {"unasked": b"* 1 FETCH (FLAGS (\\Seen))\r\n* 2 FETCH (UID 2 FLAGS ())\r\n* 9 FETCH (FLAGS ())\r\n"},
    ],
    ids=["plain", "ignores ranges", "gives less", "gives more", "unasked FETCH"],
)
def test_mail_arrives_whole_whatever_the_servers_habits(server, account, mailbox, monkeypatch, habits):
    for message in (mails := [mail("one"), mail("two", text="Longer. " * 90), mail("three", text="")]):
        account.deliver(message)
    monkeypatch.setattr(mailbox_module, "PART_SIZE", len(mails[0]))
    with server.relay(**habits) as port:
        feed = mailbox(location=f"imaps://{account.user}@127.0.0.1:{port}")
        assert [feed.read(item) for item in feed.listing()] == mails


def test_a_folder_with_more_uids_than_fit_a_line_is_listed(account, mailbox, monkeypatch):
    account.deliver(mail("one"))
    account.client.select_folder("INBOX")
    for _ in range(9):
        account.client.copy("1:*", "INBOX")
        account.client.noop()
    monkeypatch.setattr(imaplib, "_MAXLINE", 1_000)
    monkeypatch.setattr(imap, "MAILS_A_SEARCH", 100)
    assert len(mailbox().items()) == 512


def test_tls_is_verified_also_after_starttls(server, account, mailbox):
    account.deliver(message := mail("one"))
    starttls = f"imap://{account.user}@127.0.0.1:{server.plain_port}"
    assert mailbox(location=starttls).read() == message
    wrong_name = mailbox(location=account.location.replace("127.0.0.1", "localhost"))
    for feed in (mailbox({"ca_file": None}), mailbox({"ca_file": None}, starttls), wrong_name):
        with pytest.raises(FeedError, match="certificate is not trusted"):
            feed.items()


def test_a_wrong_password_is_reported_and_not_shown(mailbox, monkeypatch):
    monkeypatch.setenv("MAIL_PASSWORD", "hunter2é")
    with pytest.raises(FeedError, match="refused the login") as failure:
        mailbox().items()
    assert "hunter2" not in str(failure.value)


def test_xoauth2_renews_its_token_when_the_connection_drops(account, mailbox, web, monkeypatch, tmp_path):
    def token(access, refresh):
        return json.dumps({"access_token": access, "refresh_token": refresh, "expires_in": 1}).encode()

    monkeypatch.setenv("REFRESH", "first")
    account.deliver(message := mail("one"))
    refused = Reply(b'{"error": "invalid_grant"}', 400)
    url = web.serve("/token", token("revoked", "second"), token(PASSWORD, "third"), token(PASSWORD, "fourth"), refused)
    options = {"password_env": None, "oauth": {"client_id": "app", "token_url": url, "refresh_token_env": "REFRESH"}}
    feed = mailbox(options)
    (item,) = feed.listing()
    feed.feed._imap._client.socket().shutdown(socket.SHUT_RDWR)
    assert feed.read(item) == message
    with pytest.raises(FeedError, match="invalid_grant"):
        mailbox(options).items()
    monkeypatch.setenv("REFRESH", "replaced")
    with pytest.raises(FeedError, match="invalid_grant"):
        mailbox(options).items()
    sent = [parse_qs(each.body.decode())["refresh_token"][0] for each in web.requests]
    assert sent == ["first", "second", "third", "fourth", "replaced"]
    assert not any(b"fourth" in file.read_bytes() for file in (tmp_path / "tokens").iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"password_env": None}, "needs either"),
        ({"password_env": "NOT_SET"}, "NOT_SET is not set"),
        ({"folders": "INBOX"}, "folders"),
        ({"ca_file": "/no/such.pem"}, "ca_file"),
        ({"oauth": {"client_id": "a", "token_url": "http://example.com"}}, "https://"),
    ],
)
def test_a_wrong_option_is_named(mailbox, options, message):
    with pytest.raises(UsageError, match=message):
        mailbox(options)
