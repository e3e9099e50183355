import csv
import hashlib
import hmac
import json
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.handoff import backlog, hand_off, payable_pages, planning
from dedup_assets.reports import changes
from dedup_assets.reports.entities import find_documents
from dedup_assets.settings import ConsumerSettings
from dedup_assets_tests.actions.payables import invoice
from dedup_assets_tests.makers import html, prose

RECEIVED = []
REFUSED = {}


def receive(change):
    if error := REFUSED.get(change.document_id) or REFUSED.get("all"):
        raise error
    RECEIVED.append(change)


@pytest.fixture(autouse=True)
def afresh():
    RECEIVED.clear()
    REFUSED.clear()


def consumer(**settings):
    return ConsumerSettings(**{"name": "erp", "kind": "python", "target": f"{__name__}:receive"} | settings)


def sent(harness):
    """What a hand-off sends now, as kinds and source ids."""
    already = len(RECEIVED)
    hand_off(harness.home)
    return [(each.kind, each.document.sources[0].source_id) for each in RECEIVED[already:]]


@pytest.fixture
def payables(harness):
    harness.reopen(consumers=[consumer(view="payables")])
    return lambda *rows, **intent: harness.run(harness.manifest(rows), **intent)


def test_payables_get_only_sound_invoices_and_an_index_gets_everything(harness, payables):
    rows = [invoice("a"), invoice("b", currency=""), invoice("c", kind="reminder"), {"id": "d", "text": prose("d")}]
    payables(*({"owner": "acme"} | row for row in rows), invoice("e", owner=""))
    assert sent(harness) == [("added", "a")]
    assert sent(harness) == []
    harness.reopen(consumers=[consumer(name="index")])
    assert sent(harness) == [("added", name) for name in "abcde"]


def test_a_reissue_holds_both_and_the_decision_names_what_it_replaces(harness, payables):
    payables(invoice("a"))
    assert sent(harness) == [("added", "a")]
    payables(invoice("b", number="N-a-1", total="102.00"))
    assert sent(harness) == [("held", "a")]
    decisions.supersedes(harness.home, harness.id("b"), harness.id("a"), by="clerk")
    assert sent(harness) == [("added", "b"), ("superseded", "a")]
    assert (RECEIVED[2].replaces, RECEIVED[2].supersedes) == (RECEIVED[1].idempotency_key, [harness.id("a")])


def test_long_texts_shorten_a_page_and_no_message_is_passed_over(harness, payables, monkeypatch):
    monkeypatch.setattr(changes, "PAGE_CHARACTERS", 1)
    payables(*map(invoice, "abc"))
    assert sent(harness) == [("added", name) for name in "abc"]
    assert [len(page) for page in payable_pages(harness.home)] == [1, 1, 1]


def test_a_line_of_revisions_is_followed_back_only_to_the_last_one_sent(harness, payables):
    payables(*map(invoice, "abcd"))
    for older, newer in ("ab", "bc", "cd"):
        decisions.supersedes(harness.home, harness.id(newer), harness.id(older), by="clerk")
    assert sent(harness) == [("added", "d")]
    payables(invoice("e"))
    decisions.supersedes(harness.home, harness.id("e"), harness.id("d"), by="clerk")
    assert sent(harness) == [("added", "e"), ("superseded", "d")]
    assert RECEIVED[1].replaces == RECEIVED[0].idempotency_key
    with harness.home.ledger.read() as connection:
        (last,) = find_documents(connection, [harness.id("e")])
        for name, steps in {"erp": 1, "told of none": 4}.items():
            settings = ConsumerSettings(name=name, kind="python", target="", view="payables")
            assert len(planning.predecessors(connection, settings, [last.id])[last.id]) == steps


def test_an_invoice_held_before_it_went_out_waits_for_the_decision(harness, payables):
    payables(invoice("a"))
    payables(invoice("b", number="N-a-1", total="102.00"))
    assert sent(harness) == []
    decisions.both_stand(harness.home, harness.id("a"), harness.id("b"), by="clerk")
    assert sent(harness) == [("added", "a"), ("added", "b")]
    assert all(each.body_changed for each in RECEIVED)


def test_an_invoice_already_paid_never_goes_out_whichever_side_is_kept(harness, payables):
    harness.run(harness.manifest([invoice("paid", text="", number="N-a-1")], "paid.csv"), baseline=True)
    payables(invoice("a"))
    decisions.same(harness.home, harness.id("a"), "paid", by="clerk")
    hand_off(harness.home)
    assert [(each.kind, each.document_id) for each in RECEIVED] == [("merged", "paid")]


def test_nothing_about_paid_history_reads_as_leave_to_pay(harness, payables):
    harness.run(harness.manifest([invoice("paid", text="", number="N-a-1")], "paid.csv"), baseline=True)
    payables(invoice("a"))
    decisions.same(harness.home, "paid", harness.id("a"), by="clerk")
    decisions.correct(harness.home, "paid", {"total": "121.00"}, by="clerk")
    lifecycle.delete(harness.home, ["paid"])
    lifecycle.restore(harness.home, ["paid"])
    hand_off(harness.home)
    assert [(each.kind, each.document_id) for each in RECEIVED] == [("retired", "paid")]


def test_a_new_version_repeats_each_document_under_a_new_key_that_names_the_old(harness, payables):
    payables(invoice("a"), invoice("b"))
    sent(harness)
    lifecycle.delete(harness.home, [harness.id("b")])
    assert sent(harness) == [("retired", "b")]
    harness.reopen(consumers=[consumer(view="payables", version="2")])
    assert backlog(harness.home) == {"erp": 1}
    assert sent(harness) == [("updated", "a")]
    assert RECEIVED[0].idempotency_key == RECEIVED[-1].replaces != RECEIVED[-1].idempotency_key
    assert (sent(harness), backlog(harness.home)) == ([], {"erp": 0})


def test_a_refused_document_waits_in_order_and_holds_up_no_other(harness):
    harness.reopen(consumers=[consumer()])
    harness.run(harness.manifest([invoice("a"), invoice("b")]))
    lifecycle.delete(harness.home, [harness.id("a")])
    REFUSED[harness.id("a")] = ValueError("no such cost centre")
    assert sent(harness) == [("added", "b")]
    REFUSED.clear()
    assert sent(harness) == [("added", "a"), ("retired", "a")]


def test_a_consumer_that_is_down_loses_nothing_and_blocks_nobody(harness):
    harness.reopen(consumers=[consumer(), consumer(name="disk", kind="folder", target=str(harness.root / "out"))])
    harness.run(harness.manifest([invoice("a"), invoice("b")]))
    REFUSED["all"] = ConnectionError("refused")
    assert [(each.sent, each.waiting, each.problem) for each in hand_off(harness.home)] == [
        (0, 2, "refused"),
        (2, 0, None),
    ]
    REFUSED.clear()
    assert sent(harness) == [("added", "a"), ("added", "b")]


def test_payables_can_be_read_by_cursor(harness):
    harness.run(harness.manifest([invoice("a"), invoice("b", currency="")]))
    [[first]] = payable_pages(harness.home)
    decisions.release(harness.home, harness.id("b"), by="clerk")
    [[second]] = payable_pages(harness.home, first.cursor)
    assert [(each.kind, each.document_id) for each in (first, second)] == [("added", harness.id(name)) for name in "ab"]


def test_a_new_footer_on_every_page_changes_no_body(harness):
    harness.reopen(consumers=[consumer()])
    for footer, edited in (("© 2025 Harbour Timber", None), ("© 2026 Harbour Timber Ltd. All rights reserved.", 0)):
        for i in range(30):
            harness.put(f"{i}.html", html(prose("edited" if i == edited else i, 96), after=f"<div>{footer}</div>"))
        harness.run(harness.feed(mode="mirror"))
    hand_off(harness.home)
    successors = [each for each in RECEIVED if each.kind == "added" and each.supersedes]
    assert len(successors) == 30
    assert [each.document_id for each in successors if each.body_changed] == [harness.id("0.html")]


def test_the_folder_holds_each_original_and_row_once_and_text_stays_text(harness):
    out = harness.root / "out"
    harness.reopen(consumers=[consumer(kind="folder", target=str(out), view="payables")])
    row = invoice("a", supplier="=cmd Ltd", total="-12.50", kind="credit note", owner="../acme")
    harness.run(harness.manifest([row]))
    hand_off(harness.home)
    (table,) = out.rglob("changes.csv")
    with table.open("ab") as file:
        file.write(b"chg_torn,")
    with harness.home.ledger.write() as connection:
        connection.exec_driver_sql("UPDATE messages SET sent_at = NULL")
    assert hand_off(harness.home)[0].sent == 1
    (written,) = csv.DictReader(table.read_text().splitlines())
    assert (written["supplier"], written["total"].lstrip("-"), table.parent.parent) == ("'=cmd Ltd", "12.50", out)
    assert (table.parent / written["file"]).read_text() == row["text"].strip()


def test_the_folder_gets_a_successor_whose_body_is_unchanged(harness):
    out = harness.root / "out"
    harness.reopen(consumers=[consumer(kind="folder", target=str(out))])
    pages = [html(prose(1), after=f'<img src="{name}.png">') for name in ("plan", "new-plan")]
    for page in pages:
        harness.put("page.html", page)
        harness.run(harness.feed(mode="mirror"))
        hand_off(harness.home)
    assert {path.read_text() for path in out.rglob("*.html")} == set(pages)


def test_the_webhook_is_signed_and_retried_under_one_key(harness, monkeypatch):
    calls = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(503 if len(calls) == 1 else 204)
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("HOOK_SECRET", "s3cret")
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        harness.reopen(consumers=[consumer(kind="webhook", target=url, secret_env="HOOK_SECRET")])
        harness.run(harness.manifest([invoice("a")]))
        assert hand_off(harness.home)[0].sent == 1
        server.shutdown()
    (first, _), (headers, body) = calls
    assert first["Idempotency-Key"] == headers["Idempotency-Key"] == json.loads(body)["idempotency_key"]
    signed = hmac.new(b"s3cret", f"{headers['Webhook-Timestamp']}.".encode() + body, hashlib.sha256)
    assert headers["Webhook-Signature"] == f"sha256={signed.hexdigest()}"


def test_killed_between_load_and_acknowledgement_each_payable_is_booked_once(harness):
    """The ledger changes between the kills too: what may have gone out is never sent under another key."""
    (harness.root / "dedup.toml").write_text(
        '[[consumers]]\nname = "erp"\nkind = "python"\nview = "payables"\n'
        'target = "dedup_assets_tests.actions.payables:post"\n'
    )
    books = harness.root / "books.sqlite"

    def hand_off_until(moment):
        script = "import sys, dedup_assets; dedup_assets.Corpus(sys.argv[1], config=sys.argv[2]).hand_off()"
        command = [sys.executable, "-c", script, harness.home.settings.home, harness.root / "dedup.toml"]
        url = harness.home.settings.database_url
        environment = {
            "BOOKS": str(books),
            "DIE": moment,
            "DEDUP_ASSETS_DATABASE_URL": url.get_secret_value() if url else "",
        }
        return subprocess.run(command, env=os.environ | environment, check=False).returncode

    harness.run(harness.manifest([invoice(name) for name in "abcd"]))
    assert hand_off_until("after 1") == -9
    harness.run(harness.manifest([invoice("e", number="N-a-1", total="1.00")]))
    assert hand_off_until("before 3") == -9
    decisions.both_stand(harness.home, harness.id("a"), harness.id("e"), by="clerk")
    assert [hand_off_until("after 2"), hand_off_until("never")] == [-9, 0]
    with closing(sqlite3.connect(books)) as opened:
        added = sorted(number for (number,) in opened.execute("SELECT number FROM booked WHERE kind = 'added'"))
    assert added == [f"N-{name.upper()}-1" for name in "aabcd"]
