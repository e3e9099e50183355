import getpass
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from dedup_assets import checks
from dedup_assets.reports import stats
from dedup_assets.reports.trace import record_trace
from dedup_assets.stages.unique_documents.rules import MatchRules
from dedup_assets.text import normalise
from dedup_assets_tests.feeds.web_server import Reply, web_server
from dedup_assets_tests.makers import edited, prose

HOSTILE = "[bold]x[/nothing] :smile: \x1b[2J\u202e.txt"


@pytest.fixture
def filled(harness):
    harness.put("a.txt", prose(1))
    harness.put("b.txt", prose(1))
    harness.put("c.txt", edited(prose(1), 1, 2))
    harness.run()
    return harness


def start(*arguments, python=(), **options):
    command = [sys.executable, *python, "-m", "dedup_assets", *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)


def test_home_and_config_stand_on_either_side(cli, filled, monkeypatch):
    monkeypatch.delenv("DEDUP_ASSETS_HOME")
    Path("other.toml").write_text('home = "home"')
    for option in (["--home", "home"], ["--config", "other.toml"]):
        assert len(cli(*option, "export", "documents").rows()) == len(cli("export", "documents", *option).rows()) == 2
        assert cli(*option, "decide", "list") == cli("decide", "list", *option)


def test_delete_restore_and_purge(cli, filled):
    document = filled.id("c.txt")
    assert "doc_none" in cli("delete", document, "doc_none", status=2).err
    assert "--purge" in cli("delete", "--owner", "default", status=2).err
    cli("delete", "--purge", "--owner", "", status=2)
    cli("delete", document)
    assert "which was deleted" in cli("explain", document).out
    cli("restore", document)
    assert len(filled.documents()) == 2
    cli("delete", "--purge", "--owner", "default")
    assert cli("stats", "--json").json()["documents"]["live"] == 0
    assert cli("explain", document).out.startswith("It has been purged.")


def test_a_home_is_copied_to_the_database_that_the_settings_name(cli, filled, postgresql_url, monkeypatch):
    before = cli("export", "documents"), cli("stats", "--json")
    monkeypatch.setenv("DEDUP_ASSETS_DATABASE_URL", postgresql_url)
    cli("stats", status=2)
    cli("copy-home")
    assert (cli("export", "documents"), cli("stats", "--json")) == before


def test_decisions_are_signed_listed_undone_and_handed_off(cli, filled):
    Path("dedup.toml").write_text('[[consumers]]\nname = "index"\nkind = "folder"\ntarget = "out"\n')
    cli("handoff")
    kept, copy = filled.id("a.txt"), filled.id("c.txt")
    made = cli("decide", "same", kept, copy, "--json").json()
    assert (made["made_by"], len(filled.documents())) == (getpass.getuser(), 1)
    assert f"merged,{copy}" in Path("out/default/changes.csv").read_text()
    cli("decide", "undo", made["decision_id"], "--by", "auditor")
    assert f"same {kept} {copy}" in cli("decide", "list").out
    cli("decide", "both-stand", kept, copy)
    cli("decide", "split", filled.delivery("b.txt").delivery_id)
    assert len(filled.documents()) == 3
    assert "FIELD=VALUE" in cli("decide", "correct", kept, "colour=red", status=2).err
    cli("decide", "correct", kept, "number=A=17")
    assert filled.document("a.txt").invoice["number"] == "A=17"
    cli("decide", "release", kept)
    cli("decide", "supersedes", copy, kept)
    assert filled.document("a.txt").successor_id == copy


def test_a_failed_check_is_status_1_and_well_formed_junit(cli, filled, monkeypatch):
    cli("check", "--deep")
    results = [
        checks.CheckResult("a", True, False, "<&>", [HOSTILE]),
        checks.CheckResult("b", False, False, "stale", []),
    ]
    monkeypatch.setattr(checks, "run_checks", lambda home, deep: results)
    assert "\x1b" not in cli("check", "--junit", "junit.xml", status=1).out
    suite = ElementTree.parse("junit.xml").find("testsuite")
    assert (suite.get("failures"), suite.find("testcase/failure").get("message")) == ("1", "<&>")
    del results[0]
    assert cli("check").out.startswith("warn")


def test_a_config_after_trace_is_the_other_settings(cli, filled):
    Path("other.toml").write_text('[[feeds]]\nlocation = "inbox"\nexclude = ["c.*"]\n')
    assert "same_bytes" in cli("trace", "today").out
    assert "no trace" in cli("trace", "today", "--recorded", status=2).err
    record_trace(filled.home, filled.home.settings.today())
    assert cli("trace", "today", "--recorded") == cli("trace", "today")
    assert "skipped (exclude)" in cli("trace", "today", "--config", "other.toml").out
    assert cli("--config", "other.toml", "trace", "today", "--json").json()["delivered"] == 3


def test_users_text_stays_text(cli, harness):
    harness.manifest([{"id": HOSTILE, "text": prose(1)}])
    harness.run(harness.feed("feed.csv", kind="manifest"))
    out = cli("explain", harness.documents()[0].document_id).out
    assert r"[bold]x[/nothing] :smile: \x1b[2J\u202e.txt" in out
    assert "\x1b" not in out


def test_feeds_test_tries_a_fetch_and_shows_no_credential(cli, tmp_path):
    Path("inbox").mkdir()
    Path("inbox/~$a.docx").touch()
    with web_server() as server:
        link = server.serve("/a.pdf", Reply(status=403)).replace("//", "//user:open-sesame@")
        Path("dedup.toml").write_text(
            f'[[feeds]]\nlocation = "inbox"\n[[feeds]]\nlocation = "{link}?token=open-sesame"'
        )
        out = cli("feeds", "test", status=1).out
    assert all(words in out for words in ("ok    ", "lock file", "FAIL", "403"))
    assert "open-sesame" not in out
    assert not (tmp_path / "home").exists()


def test_an_export_that_fails_leaves_the_earlier_file(cli, filled, monkeypatch):
    assert "2 rows" in cli("export", "documents", "-o", "out.csv").err
    earlier = Path("out.csv").read_bytes()

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("dedup_assets.reports.entities.documents_from_rows", full_disk)
    assert cli("export", "documents", "-o", "out.csv", status=1).err == "error: No space left on device\n"
    assert (Path("out.csv").read_bytes(), list(Path().glob("*.part"))) == (earlier, [])


def test_ctrl_c_is_one_line(cli, filled, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(stats, "stats", interrupted)
    assert cli("stats", status=130).err.startswith("error: interrupted")


@pytest.mark.parametrize(("url", "status"), [("postgresql://u:open-sesame@/db?host={}", 1), ("open-sesame", 2)])
def test_a_database_that_cannot_be_reached_is_one_line(cli, monkeypatch, tmp_path, url, status):
    monkeypatch.setenv("DEDUP_ASSETS_DATABASE_URL", url.format(tmp_path))
    err = cli("run", ".", status=status).err
    assert (err.count("\n"), "open-sesame" in err) == (1, False)


def test_a_closed_pipe_is_silent(cli, filled):
    reader, writer = os.pipe()
    os.close(reader)
    ended = start("export", "documents", stdout=writer)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, "")


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        (["--help"], {"pydantic", "sqlalchemy"}),
        (["run", "inbox"], {"dagster", "numba", "pyarrow", "pandas", "pymupdf"}),
        (["explain", "a.txt"], {"dagster", "numba", "pyarrow", "pandas", "pymupdf"}),
        (["stats"], {"dagster", "numba", "pyarrow", "pandas", "pymupdf"}),
    ],
)
def test_nothing_heavy_is_imported_without_need(cli, filled, arguments, unneeded):
    ended = start(*arguments, python=["-X", "importtime"], stdout=subprocess.DEVNULL, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & unneeded


def test_reprocess_checks_before_it_publishes_and_explain_names_the_check(cli, harness, monkeypatch):
    harness.put("a.txt", prose(1))
    harness.put("b.txt", prose(1))
    harness.run()
    monkeypatch.setattr(normalise, "VERSION", "next")
    monkeypatch.setattr(MatchRules, "file_keys", lambda *_: [])
    assert "error: unique_bytes" in cli("reprocess", status=1).err
    assert harness.changes() == [("added", harness.id("a.txt"))]
    assert "Held back by the check unique_bytes" in cli("explain", harness.id("b.txt")).out
