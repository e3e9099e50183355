import pytest

from dedup_assets_tests.harness import Harness
from dedup_assets_tests.review.client import Client
from dedup_assets_tests.review.samples import stock


@pytest.fixture
def office(harness):
    stock(harness, "harbour")
    return harness


@pytest.fixture
def client(harness):
    with Client(harness.home) as client:
        yield client


@pytest.fixture(scope="module")
def two_owners(tmp_path_factory):
    """Everything of the owner `zebra` has that word in it."""
    harness = Harness(tmp_path_factory.mktemp("two-owners"))
    stock(harness, "harbour")
    stock(harness, "zebra", tag="Zebra ")
    yield harness
    harness.home.close()
