import sys
from pathlib import Path

import pytest

from dedup_assets.checks import CheckResult
from dedup_assets.defs import in_process
from dedup_assets.records import Scope
from dedup_assets.stages import pipeline
from dedup_assets_tests.feeds.web_server import web_server
from dedup_assets_tests.makers import edited, prose


@pytest.fixture(autouse=True)
def without_dagster(monkeypatch):
    """The same stages, a second sooner. The demo's test makes the real run."""

    def run_days(home, launch):
        launch.list_feeds(home)
        days = [day for day in pipeline.days_with_work(home) if launch.first <= day <= launch.last]
        pipeline.process(home, Scope(days=tuple(days)))
        return in_process.Launched(None)

    monkeypatch.setattr(in_process, "run_days", run_days)


def test_the_table_counts_what_this_command_did(cli, harness):
    harness.put("old.txt", prose(1))
    cli("run", "inbox")
    harness.put("copy.txt", prose(1))
    harness.put("spaced.txt", prose(1).replace(" ", "  "))
    harness.put("near.txt", edited(prose(1), 1, 3))
    harness.put("broken.pdf", "%PDF-1.7 cut off")
    harness.put("~$open.docx", "lock")
    out = cli("run", "inbox").out
    counts = [line.split()[:2] for line in out.splitlines()[:7]]
    expected = {"delivered": 5, "new": 2, "duplicates": 2, "grouped": 1, "flagged": 1, "failed": 0, "skipped": 1}
    assert counts == [[name, str(count)] for name, count in expected.items()]
    assert "1 same bytes, 1 same text" in out
    assert f"unreadable: {harness.inbox}/broken.pdf: The PDF" in out
    assert cli("run", "inbox") == ("Nothing new among 6 items listed.\n", "")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("run . missing", "missing: No such file"),
        ("run --manifest missing.csv", "missing.csv"),
        ("run --manifest columns.csv", "no column is called"),
        ("run", "name a folder"),
        ("run --feed nobody", "no standing feed 'nobody'"),
        ("run --owner acme", "--owner goes with"),
        ("run --force", "--force needs"),
        ("run . --day 1.3.2026", "is no day"),
        ("run . --day today --to today", "not both"),
        ("run . --from 2026-03-02 --to 2026-03-01", "is after"),
        ("run . --config missing.toml", "missing.toml"),
        ("run . --colour", "--colour"),
        ("export documents", "there is no home at"),
        ("stats", "there is no home at"),
        ("explain x", "there is no home at"),
        ("check", "there is no home at"),
        ("delete doc_1", "there is no home at"),
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(cli, tmp_path, arguments, named):
    Path("columns.csv").write_text("a,b\n1,2\n")
    out, err = cli(*arguments.split(), status=2)
    assert (out, err.count("\n")) == ("", 1)
    assert named in err
    assert [path.name for path in tmp_path.iterdir()] == ["columns.csv"]


def test_a_remote_manifest_is_downloaded_once_and_a_missing_one_is_a_wrong_call(cli, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with web_server() as web:
        link = web.serve("/feed.csv", b"id,text\n1,A short note\n")
        assert cli("run", "--manifest", link, "--json").json()["outcomes"] == {"new": 1}
        assert len(web.requests) == 1
        assert "404" in cli("run", "--manifest", f"{web.url}/missing.csv", status=2).err


def test_a_failed_fetch_is_status_3_until_a_retry_gets_it(cli, harness):
    harness.manifest([{"location": "inbox/late.txt"}])
    assert "failed: " in cli("run", "--manifest", "feed.csv", status=3).out
    harness.put("late.txt", prose(1))
    assert cli("retry", "--json").json()["outcomes"] == {"new": 1}
    assert cli("retry").out == "No fetch has failed.\n"


def test_a_standing_feed_that_is_down_holds_up_no_other(cli, harness):
    Path("dedup.toml").write_text('[[feeds]]\nlocation = "unmounted"\n[[feeds]]\nlocation = "inbox"\n')
    harness.put("a.txt", prose(1))
    assert "unmounted" in cli("run", status=3).err
    assert len(harness.documents()) == 1


def test_a_mirror_waits_for_confirmation_and_a_source_under_its_name_retires_nothing(cli, harness):
    Path("dedup.toml").write_text('[[feeds]]\nname = "wiki"\nlocation = "inbox"\nmode = "mirror"\nowner = "acme"\n')
    gone = harness.put("a.txt", prose(1))
    kept = harness.put("b.txt", prose(2))
    cli("run", "--feed", "wiki")
    cli("run", kept, "--feed", "wiki", "--confirm-retirement")
    assert [document.owner for document in harness.documents()] == ["acme", "acme"]
    gone.unlink()
    assert "--confirm-retirement" in cli("run", status=3).err
    assert "1 item left a mirror" in cli("run", "--confirm-retirement").out
    assert harness.copies() == {frozenset({"b.txt"})}


def test_a_standing_feeds_headers_go_to_no_other_server(cli, monkeypatch):
    monkeypatch.setenv("TOKEN", "open-sesame")
    with web_server() as own, web_server() as other:
        feed = f'name = "site"\nlocation = "{own.serve("/a", b"one")}"\nheaders_env = {{ Authorization = "TOKEN" }}'
        Path("dedup.toml").write_text(f"[[feeds]]\n{feed}\n")
        cli("run", own.serve("/b", b"two"), other.serve("/c", b"three"), "--feed", "site")
    sent = [[request.headers["Authorization"] for request in server.requests] for server in (own, other)]
    assert sent == [["open-sesame"], [None]]


def test_days_outside_the_limit_are_recorded_and_left(cli, harness):
    harness.manifest([{"id": day, "text": prose(day), "received": f"2026-03-0{day}"} for day in (1, 2, 3)])
    first = cli("run", "--manifest", "feed.csv", "--from", "2026-03-02", "--json").json()
    assert first["outcomes"] == {"new": 2, "pending": 1}
    assert cli("run", "--json").json()["outcomes"] == {"new": 1}


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse such names")
def test_a_source_whose_name_is_not_utf_8(cli):
    Path("caf\udce9").mkdir()
    Path("caf\udce9/men\udcfc.txt").write_text(prose(1))
    assert cli("run", "caf\udce9", "--json").json()["outcomes"] == {"new": 1}
    assert cli("explain", "caf\udce9/men\udcfc.txt").out.startswith("It is doc_")


def test_forcing_an_earlier_duplicate_counts_as_this_commands_work(cli, harness):
    harness.put("a.txt", prose(1))
    harness.put("b.txt", prose(1))
    cli("run", "inbox")
    assert cli("run", "inbox", "--force", "--json").json()["flags"] == {"forced": 1}


def test_a_failed_run_is_status_1_with_its_check(cli, harness, monkeypatch):
    check = CheckResult("unique_bytes", True, False, "2 share their bytes", ["doc_1", "doc_2"])
    monkeypatch.setattr(in_process, "run_days", lambda *_: in_process.Launched("a check failed", [check]))
    harness.put("a.txt", prose(1))
    assert "unique_bytes: 2 share their bytes (doc_1, doc_2)" in cli("run", "inbox", status=1).err


def test_a_run_without_work_still_hands_off(cli, harness):
    harness.put("a.txt", prose(1))
    harness.run()
    Path("dedup.toml").write_text('[[consumers]]\nname = "erp"\nkind = "folder"\ntarget = "out"\n')
    assert cli("handoff", "--dry-run", "--json").json()[0]["waiting"] == 1
    cli("run", "inbox")
    assert harness.id("a.txt") in Path("out/default/changes.csv").read_text()
    assert cli("handoff", "--json").json() == [{"consumer": "erp", "sent": 0, "waiting": 0, "problem": None}]


def test_the_folder_of_a_standing_feed_without_a_name_is_run_with_its_settings(cli, harness):
    Path("dedup.toml").write_text('[[feeds]]\nlocation = "inbox"\nowner_pattern = "{owner}/**"\n')
    harness.put("acme/a.txt", prose(1))
    cli("run", "inbox")
    cli("run")
    assert [each.owner for each in harness.deliveries()] == ["acme"]


def test_a_data_set_goes_in_and_comes_back_in_the_order_given(cli):
    Path("b.csv").write_text("key,body,owner\n1,one,x\n2,two,x\n")
    Path("a.csv").write_text("key,body,owner\n1,three,y\n2,one,y\n")
    assert "export rows" in cli("run", "b.csv", "a.csv", "--text-column", "body", "--id-column", "key").out
    said = cli("export", "rows", "--format", "csv")
    assert said.out.splitlines() == ["key,body,owner", "1,one,x", "2,two,x", "1,three,y"]
    assert said.err == "3 rows written; 1 of 4 rows left out (1 duplicate)\n"
    assert [row["body"] for row in cli("export", "rows", "--feed", "a.csv").rows()] == ["three", "one"]
    assert "1 unchanged shard" in cli("run", "a.csv").out
    assert "it has key, body, owner" in cli("run", "a.csv", "--text-column", "nope", status=2).err


def test_a_table_without_a_column_named_is_never_one_document_in_silence(cli):
    for name, column in (("a.jsonl", "text"), ("b.jsonl", "body"), ("c.jsonl", "text")):
        Path(name).write_text(f'{{"{column}": "{name} 1"}}\n{{"{column}": "{name} 2"}}\n')
    said = cli("run", "a.jsonl", "b.jsonl", "--json")
    assert said.json()["delivered"] == 3
    assert "b.jsonl: taken as one document; for a document from each row, add --text-column" in said.err
    assert cli("run", "c.jsonl", "--whole-files", "--json").json()["delivered"] == 1
    assert cli("run", "c.jsonl", "--json").json()["delivered"] == 0


def test_a_sitemap_is_named_as_one(cli, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with web_server() as web:
        link = web.serve("/sitemap.txt", f"{web.serve('/1', b'one')}\n{web.serve('/2', b'two')}".encode())
        assert cli("run", "--sitemap", link, "--json").json()["outcomes"] == {"new": 2}
        assert "put --sitemap before it" in cli("run", web.serve("/sitemap.xml", b"<urlset/>")).err
        assert "HTTP 404" in cli("run", "--sitemap", f"{web.url}/none.xml", status=2).err
