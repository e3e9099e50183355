import random
from itertools import product
from string import ascii_lowercase

from dedup_assets.actions import lifecycle, search_index
from dedup_assets.actions.copy_home import copy_home
from dedup_assets.actions.purge import purge
from dedup_assets.actions.search_index import update_in_steps, update_index
from dedup_assets.corpus import Corpus
from dedup_assets.reports.explain import explain
from dedup_assets.reports.search import results
from dedup_assets.reports.search.results import search
from dedup_assets.store.search import matching
from dedup_assets_tests.actions.test_purge import SECRET, TEXT, traces
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import archive, prose

TEXTS = {
    "lease": "The notice period is three months, says Frau MÜLLER of the Große Straße.",
    "memo": "Period of notice: none. See INV-2041.",
    "tokyo": "東京都の請求書を送ります。",
    "long": "the end " * 9_000 + "the very last words",
}


def found(home, query, owner=None, **options):
    return [hit.source_id for hit in search(home, query, owner, **options).documents]


def named(home, query, owner=None):
    return [each.source_id for each in search(home, query, owner).deliveries]


def test_words_phrases_prefixes_owners_and_pages(harness, database_url, monkeypatch):
    home, rows = harness.home, [{"id": name, "text": text, "owner": "a"} for name, text in TEXTS.items()]
    harness.run(harness.manifest([*rows, {"id": "theirs", "text": "A notice.", "owner": "b"}]))
    assert search(home, "notice").behind and not found(home, "notice")
    update_index(home)
    assert not search(home, "notice").behind
    expected = {
        "notice period": ["memo", "lease"],
        '"notice period"': ["lease"],
        "“period notice": [],
        "muller GROSSE strasse": ["lease"],
        "noti": [],
        "no* mont*": ["lease"],
        "inv2041": ["memo"],
        "請求": ["tokyo"],
        "京東": [],
        '"the very last"': ["long"],
        "notice OR 請求": [],
    }
    for probed in (1, 1_000):
        monkeypatch.setattr(matching, "_PROBED", probed)
        assert {query: found(home, query, "a") for query in expected} == expected
        assert [found(home, "notice", page=page, size=2) for page in (1, 2)] == [["theirs", "memo"], ["lease"]]
        assert (found(home, "notice", "b"), found(home, "notice", "c")) == (["theirs"], [])
    assert [search(home, "notice", size=size).more for size in (2, 3)] == [True, False]
    rng = random.Random(1)
    for _ in range(40):
        query = "".join(rng.choices([*"\"'*():^-+&|!\\%_{} \0\ud800", "NEAR", "notice", "é", "x" * 3_000], k=6))
        assert set(found(home, query, "b", page=rng.choice([1, 10**30]))) <= {"theirs"}


def test_a_text_with_more_words_than_a_tsvector_holds(harness, database_url):
    many = " ".join("".join(each) * 15 for each in product(ascii_lowercase, "abcdefghij", "abcdefghij", "abcdefg"))
    harness.run(harness.manifest([{"id": "small", "text": "A needle."}]))
    harness.put("many.txt", f"{many} needle")
    harness.run()
    update_index(harness.home)
    assert (found(harness.home, "needle"), found(harness.home, "absent")) == (["many.txt", "small"], [])
    assert search(harness.home, "needle").documents[0].snippet.text.endswith(" needle")


def test_names_in_any_case_in_quotation_marks_and_as_windows_paths(harness, database_url, monkeypatch):
    for name in ("2026/ÄrzteÜbersicht März.txt", "other.txt"):
        harness.put(name, prose(name, 20))
    harness.run(harness.feed(owner="a"))
    update_index(harness.home)
    wanted = ["2026/ÄrzteÜbersicht März.txt"]
    assert named(harness.home, "übersicht") == wanted
    monkeypatch.setattr(results, "NAMES_READ", 1)
    for query in ("ärzteübersicht MÄRZ", "Arzte", f'"{wanted[0]}"', '"C:\\Users\\me\\ÄrzteÜbersicht März.txt"'):
        assert (named(harness.home, query, "a"), named(harness.home, query, "b")) == (wanted, [])


def test_the_index_follows_endings_restorations_and_baselines(harness, database_url, monkeypatch):
    home = harness.home
    monkeypatch.setattr(search_index, "_CHARACTERS", 1)
    for name in ("before", "after"):
        harness.run(harness.manifest([{"id": name, "text": f"A walrus {name}."}], f"{name}.csv"), baseline=True)
        update_index(home)
    assert found(home, "walrus") == ["after", "before"]
    lifecycle.delete(home, [harness.id("after")])
    assert found(home, "walrus") == ["before"]
    update_index(home)
    assert found(home, "walrus", size=1) == ["before"]
    lifecycle.restore(home, [harness.id("after")])
    update_index(home)
    monkeypatch.setattr(search_index, "VERSION", 99)
    assert len(list(update_in_steps(home))) > 2
    assert found(home, "walrus") == ["after", "before"]


def test_a_purge_leaves_no_word_behind_even_from_a_step_in_progress(harness, database_url):
    home = harness.home
    harness.put("kept.txt", "A walrus.")
    harness.put(f"{SECRET}.txt", TEXT)
    harness.run()
    update_index(home)
    assert {"search_texts", "search_names"} <= set(traces(home))
    harness.put(f"{SECRET} 2.txt", f"{SECRET} again")
    harness.run()
    steps = update_in_steps(home)
    next(steps)
    purge(home, [harness.id(f"{SECRET}.txt"), harness.id(f"{SECRET} 2.txt")])
    next(steps)
    # An index leaves out the letters that a word shares with the one before it.
    assert traces(home, SECRET[3:]) == []
    if database_url:
        with home.ledger.write() as connection:
            connection.exec_driver_sql("CHECKPOINT")
            for index in ("search_texts_by_terms", "search_names_by_terms"):
                stored = connection.exec_driver_sql(f"SELECT pg_read_binary_file(pg_relation_filepath('{index}'))")
                assert SECRET.lower().encode() not in bytes(stored.scalar())
    assert (found(home, "walrus"), found(home, SECRET)) == (["kept.txt"], [])


def test_a_copied_home_keeps_its_index(tmp_path, postgresql_url):
    with Corpus(tmp_path / "home") as corpus:
        corpus.add(b"A walrus.", name="a.txt")
        assert len(corpus.search("walrus").documents) == 1
    with (harness := Harness(tmp_path)).home as home:
        copy_home(home.settings, postgresql_url)
    harness.reopen(database_url=postgresql_url)
    with harness.home as home:
        assert len(found(home, "walrus")) == 1 and not search(home, "walrus").behind


def test_a_file_in_hand_that_was_skipped_failed_purged_or_zipped_again_is_not_called_new(harness, database_url):
    home, members = harness.home, {"one": prose(1, 30), "two": prose(2, 30)}
    harness.put("box.zip", archive(**members))
    harness.put("draft.txt", prose(3, 30))
    harness.put("secret.txt", TEXT)
    harness.run(harness.feed(exclude=["draft*"]), harness.manifest([{"path": "absent.txt"}]))
    purge(home, [harness.id("secret.txt")])
    for name, text, said in (("Draft.txt", "x", "skipped"), ("absent.txt", "y", "fetched"), ("z", TEXT, "purged")):
        verdict = explain(home, text.encode(), None, name).verdict
        assert said in verdict and "would be new" not in verdict
        assert "would be new" in explain(home, text.encode(), "another", name).verdict
    assert "would be new" in explain(home, b"x", None, "raft.txt").verdict
    assert explain(home, archive(**dict(reversed(members.items())))).known
    grown = explain(home, archive(three=prose(4, 30), **members))
    assert [each.known for each in grown.members] == [False, True, True]
    assert "2 of 3 are known" in grown.verdict and not grown.known
