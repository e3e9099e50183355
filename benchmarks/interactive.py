"""The Python API and the review page, with 100,000 documents stored."""

import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import TypeVar

import pymupdf

from benchmarks import review_pages
from benchmarks.bench import Bench, Figure
from benchmarks.inputs import texts
from dedup_assets import Corpus
from dedup_assets.home import Home
from dedup_assets.reports.entities import Review, open_reviews
from dedup_assets.settings import Settings
from dedup_assets_tests.review.client import Client

T = TypeVar("T")

CALLS = 60


def five_pages(text: str) -> bytes:
    document, words = pymupdf.open(), text.split()
    for page in range(5):
        lines = [" ".join(words[at : at + 14]) for at in range(page * 630, (page + 1) * 630, 14)]
        document.new_page().insert_text((50, 60), lines, fontsize=10)
    return document.tobytes(deflate=True)


def _bare(content: bytes) -> list[str]:
    return [page.get_text() for page in pymupdf.open(stream=content)]


def _milliseconds(call: Callable[[T], object], arguments: Iterable[T]) -> float:
    times = []
    for argument in arguments:
        began = time.perf_counter()
        call(argument)
        times.append(time.perf_counter() - began)
    return 1_000 * median(times)


def _site_at_work(folder: Path, pdf_id: str) -> Iterator[Figure]:
    with Home(Settings(home=folder)) as home, Client(home, follow_redirects=False) as client:
        pictures = (f"/documents/{pdf_id}/pages/{call % 5 + 1}.png" for call in range(CALLS))
        took = _milliseconds(lambda address: client.get(address).raise_for_status(), pictures)
        yield Figure("page: picture of a PDF's page", took, "ms", at_most=200)

        def decide(review: Review) -> None:
            first, second = review.document_ids
            answer = client.post("/decisions", data=form | {"first": first, "second": second})
            assert answer.is_redirect, answer.text

        form = {"decision": "both_stand", "csrf": client.csrf()}
        pairs = [review for review in open_reviews(home) if len(review.document_ids) == 2]
        yield Figure("page: posting a decision", _milliseconds(decide, pairs[:CALLS]), "ms", at_most=200)


def measure(bench: Bench) -> Iterator[Figure]:
    home = bench.fresh("interactive")
    review_pages.build(home)
    files = [five_pages(text) for text in texts(2 * CALLS + 1, words=6_400, near_share=0, seed=3)]
    paths = [bench.work / f"upload-{number}.pdf" for number in range(CALLS)]
    for path, content in zip(paths, files, strict=False):
        path.write_bytes(content)
    with Corpus(home) as corpus:
        pdf_id = corpus.add(files.pop()).document_id
        bare, new = _milliseconds(_bare, files[:CALLS]), _milliseconds(corpus.add, paths)
        yield Figure("bare get_text() of five pages", bare, "ms")
        yield Figure("add, new", new, "ms")
        yield Figure("add, new, in times the bare extraction", new / bare, "x", at_most=5)
        yield Figure("add, the same path again", _milliseconds(corpus.add, paths), "ms", at_most=5)
        yield Figure("add, known bytes as a new delivery", _milliseconds(corpus.add, files[:CALLS]), "ms", at_most=5)
        copies = [shutil.copy(path, path.with_suffix(".copy")) for path in paths]
        yield Figure("add, a known file under another path", _milliseconds(corpus.add, copies), "ms", at_most=5)
        yield Figure("lookup, known", _milliseconds(corpus.lookup, files[:CALLS]), "ms")
        yield Figure("lookup, new", _milliseconds(corpus.lookup, files[CALLS:]), "ms")
    for page, seconds in review_pages.measure(home).items():
        yield Figure(f"page: {page}", 1_000 * seconds, "ms", at_most=2_000 if "200" in page else 200)
    yield from _site_at_work(home, pdf_id)
