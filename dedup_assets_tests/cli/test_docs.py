"""The pages on commands, settings and adopting, the file that `init` writes, and the demo, against the product."""

import csv
import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import typer
from pydantic import TypeAdapter

from dedup_assets import settings
from dedup_assets.cli.app import app
from dedup_assets_tests.makers import prose

ROOT = Path(__file__).parents[2]
SECTIONS = {
    "Top level": settings.Settings,
    "`[[feeds]]`": settings.FeedSettings,
    "`[[consumers]]`": settings.ConsumerSettings,
    "`[proofs]`": settings.ProofSettings,
    "`[grouping]`": settings.GroupingSettings,
    "`[passages]`": settings.PassageSettings,
    "`[reading]`": settings.ReadingSettings,
    "`[limits]`": settings.Limits,
    "`[fetching]`": settings.FetchSettings,
    "`[invoices]`": settings.InvoiceSettings,
    "`[[invoices.suppliers]]`": settings.Supplier,
    "`[[invoices.companies]]`": settings.Company,
}


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


@pytest.mark.parametrize(("heading", "model"), SECTIONS.items())
def test_every_setting_is_listed_with_its_default(heading, model):
    section = page("settings.md").split(f"## {heading}\n")[1].split("\n## ")[0]
    listed = dict(re.findall(r"^\| `(\w+)` \| ?(.*?) \|", section, re.MULTILINE))
    has_own_section = {each.strip("`[]").rpartition(".")[2] for each in SECTIONS}
    assert listed.keys() == model.model_fields.keys() - has_own_section
    for name, written in listed.items():
        field = model.model_fields[name]
        assert (written == "required") == field.is_required(), name
        if written.startswith("`"):
            value = tomllib.loads(f"value = {written.strip('`')}")["value"]
            assert TypeAdapter(field.annotation).validate_python(value) == field.default, name
        elif not written:
            assert not field.default, name


def test_every_command_and_option_is_described():
    def words(command):
        yield from (max(each.opts, key=len) for each in command.params if each.opts[0].startswith("-"))
        for name, each in getattr(command, "commands", {}).items():
            yield from (name, *words(each))

    assert [word for word in words(typer.main.get_command(app)) if word not in page("commands.md")] == []


def test_init_writes_true_defaults_and_examples_that_load_and_never_overwrites(cli):
    cli("init")
    path, defaults = Path("dedup.toml"), settings.load_settings()
    path.write_text(edited := re.sub(r"(?m)^# (?=\[|\w+ = )", "", path.read_text()))
    loaded = settings.load_settings()
    assert (len(loaded.feeds), len(loaded.consumers)) == (2, 1)
    for name in ("proofs", "limits", "reading", "fetching", "timezone"):
        assert getattr(loaded, name) == getattr(defaults, name)
    assert loaded.grouping.model_copy(update={"thresholds": {}}) == defaults.grouping
    cli("init", status=2)
    assert path.read_text() == edited


def test_the_adoption_example(cli, harness):
    text = page("adopting.md")
    Path("existing.csv").write_text(re.sub(r"(?m)^ +", "", re.search(r"```csv\n(.*?) +```", text, re.DOTALL)[1]))
    Path("archive").mkdir()
    for name in ("terms.txt", "terms-copy.txt"):
        Path("archive", name).write_text(prose(1))
    for command in re.findall(r"```sh\n +dedup-assets (.*)", text):
        cli(*shlex.split(command))
    with Path("adopted.csv").open(encoding="utf-8-sig") as file:
        adopted = {row["source_id"]: row["document_id"] for row in csv.DictReader(file)}
    assert (adopted, harness.changes()) == ({"1001": "1001", "1002": "1001", "1003": "1003"}, [])
    harness.put("again.txt", prose(1))
    harness.run(harness.feed(owner="acme"))
    assert harness.changes() == [("sources_changed", "1001")]


def test_the_demo_holds_every_kind_of_copy(cli, tmp_path):
    shutil.copy(ROOT / "examples/inbox/dedup.toml", tmp_path)
    runpy.run_path(ROOT / "examples/inbox/fill.py")["fill"](tmp_path / "arrivals")
    done = cli("run", "--json").json()
    assert done["duplicates"] == {"same_bytes": 4, "same_text": 3, "same_invoice": 1}
    assert (done["outcomes"]["new"], done["flags"], done["skipped"]) == (10, {"ocr": 1}, {"lock_file": 1})
    assert done["grouped"] == 4
    assert [review["kind"] for review in cli("export", "reviews").rows()] == ["changed_invoice"]
    assert len(list(Path("to-pay/joinery").glob("*.pdf"))) == 1
