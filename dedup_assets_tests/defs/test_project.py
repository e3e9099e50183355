import runpy
from pathlib import Path

import dagster as dg

from dedup_assets import Corpus, build_definitions
from dedup_assets.settings import Settings

EXAMPLE = Path(__file__).parents[2] / "examples/search_index/definitions.py"


def test_one_project_holds_two_homes(tmp_path):
    homes = (build_definitions(Settings(home=tmp_path / name), key_prefix=["docs", name]) for name in ("eu", "us-east"))
    defs = dg.Definitions.merge(*homes)
    dg.Definitions.validate_loadable(defs)
    assert len(defs.resolve_all_asset_keys()) == 18
    assert dg.AssetKey(["docs", "eu", "loaded_documents"]) in defs.resolve_all_asset_keys()
    assert {each.default_status.value for each in (*defs.sensors, *defs.schedules)} == {"RUNNING"}
    assert (
        dg.AssetKey(["docs", "eu", "passages"])
        not in defs.resolve_job_def("docs_eu_dedup").asset_layer.executable_asset_keys
    )


def test_the_search_index_embeds_each_passage_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dedup.toml").write_text('[[feeds]]\nlocation = "inbox"\n')
    (tmp_path / "inbox").mkdir()
    for name, word in {"a": "walrus", "copy of a": "walrus", "b": "heron"}.items():
        (tmp_path / f"inbox/{name}.txt").write_text(f"We saw a {word} today.")
    example = runpy.run_path(str(EXAMPLE))
    job, search = example["defs"].resolve_implicit_global_asset_job_def(), example["search"]

    dagster, today = dg.DagsterInstance.ephemeral(), str(example["settings"].today())

    def embedded_and_removed():
        result = job.execute_in_process(partition_key=today, instance=dagster)
        (cut,), (indexed,) = map(result.asset_materializations_for_node, ("inbox__passages", "search_index"))
        assert cut.metadata["passages"].value == len(search("anything"))
        return indexed.metadata["embedded"].value, indexed.metadata["removed"].value

    assert (embedded_and_removed(), embedded_and_removed()) == ((2, 0), (0, 0))
    best = search("a sea mammal with tusks")[0]
    assert ("walrus" in best.text, search("walrus", owner="other")) == (True, [])
    with Corpus() as corpus:
        corpus.delete(best.places[0].document_id)
    assert embedded_and_removed() == (0, 1)

    idle = dg.evaluate_automation_conditions(example["defs"], dagster)
    example["defs"].resolve_job_def("inbox_dedup").execute_in_process(partition_key=today, instance=dagster)
    woken = dg.evaluate_automation_conditions(example["defs"], dagster, cursor=idle.cursor)
    assert (idle.total_requested, woken.total_requested) == (0, 1)
