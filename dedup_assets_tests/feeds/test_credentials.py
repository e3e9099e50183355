import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets import Corpus
from dedup_assets.errors import FeedError, FetchError
from dedup_assets.feeds import Download, redact, redact_settings, redact_text
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings
from dedup_assets.stages import pipeline


@pytest.mark.parametrize(
    "link",
    [
        'https://example.com/a b/it\'s "<new>".pdf?token=hunter2',
        "https://example.com/a?name=Jo's last report&sig=hunter2",
        "https://example.com/a?id=1& token=hunter2",
        "https://example.com/a?token=it'shunter2",
        "https://example.com/a?token='hunter2'",
        "https://user:it's hunter2@example.com/a",
        "https://example.com/a b?next=https://example.org/c d?key=hunter2",
        "https://user:hunter2@example.com/a",
        "https://user:a/b#hunter2@example.com/a",
        "https://hunter2@example.com/a",
        "https://user:a@hunter2@example.com/a",
        "imaps://user@example.com:hunter2@example.com",
        "https://example.com/a?id=1&access_token=hunter2",
        "https://example.com/a?apiKey=hunter2#top",
        "https://example.com/a?api%5Fkey=hunter2",
        "https://example.com/a#access_token=hunter2",
        "https://example.com/a;jsessionid=hunter2",
        "https://example.com/a?id=1;token=hunter2",
        "https://example.com/a?next=https%3A%2F%2Fexample.org%2F%3Ftoken%3Dhunter2",
        "https://example.com/a?X-Amz-Credential=hunter2&X-Amz-Signature=hunter2",
        "https://example.com/a?sv=2024&sig=hunter2",
    ],
)
def test_credentials_are_removed(link):
    assert "hunter2" not in redact(link)
    assert "example.com" in redact(link)
    for frame in ("{}", "see '{}' for more", "https://example.org/?a=1 and x_{} for more", '<a href="{}">for more</a>'):
        public = redact_text(frame.format(link))
        assert "hunter2" not in public
        assert ("for more" in public, redact_text(public)) == ("for more" in frame, public)


@pytest.mark.parametrize(
    "text",
    [
        "Is the code=5? See https://example.com/it's here, or write to me@example.com",
        "https://example.com: down, says me@example.com",
        "https://example.com:8080, or me@example.com",
        "https://example.com/a?token=REDACTED-12: HTTP 404",
    ],
)
def test_other_text_stays_as_it_is(text):
    assert redact_text(text) == text


LINK = "https://example.com/Jo's file.pdf?token=hunter2"


class LeakyFeed:
    def __init__(self, feed, settings):
        pass

    def items(self, cursor):
        yield Item(source_id=LINK, location=LINK, source_url=LINK, metadata={"get": [LINK]})
        yield Item(source_id="failing", location="own:failing")
        yield Item(source_id="skipped", location="own:skipped", skip=("odd", f"See {LINK}"))
        raise FeedError(f"no second page at {LINK}")

    def fetch(self, item, validator):
        if (item.source_id, item.location, item.metadata) != (LINK, LINK, {"get": [LINK]}):
            raise FetchError(f"{LINK} failed")
        return Download([b"text"])


def test_no_way_in_stores_a_token(harness):
    rows = [{"id": f"see {LINK}", "text": "a", "source_url": f"<{LINK}>", "note": LINK}, {"location": f"<{LINK}>"}]
    listings = harness.list(harness.manifest(rows), harness.feed("own", kind=f"{__name__}:LeakyFeed"))
    harness.reopen()
    pipeline.process(harness.home)
    assert [each.outcome for each in harness.deliveries() if each.source_id == redact(LINK)] == ["new"]
    with Corpus(harness.home.settings.home) as corpus:
        added = corpus.add(b"other", name=LINK, metadata={LINK: {"link": LINK}})
        corpus.update_metadata(added.document_id, {"more": LINK})
    assert "hunter2" not in repr([listings, harness.deliveries(), harness.documents()])
    assert not [path for path in harness.home.settings.home.glob("ledger*") if b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize(
    "location",
    ["/in/a?token=1", "https://example.com/a@b?id=7&author=x&keyword=y&design=z", "imaps://me@example.com/A"],
)
def test_other_locations_stay_as_they_are(location):
    assert redact(location) == location


def test_a_link_that_is_signed_again_is_the_same_link():
    link = "https://example.com/a.pdf?versionId=3&X-Amz-Date={0}&X-Amz-Signature={0}"
    assert redact(link.format(1)) == redact(link.format(2)) != redact(link.format(1).replace("=3", "=4"))


@settings(derandomize=True)
@given(
    st.sampled_from(["token", "key", "sig", "id", "code", "password=x;id", "token=x&page"]),
    st.sets(st.text("abc12%=/-", min_size=1), min_size=2),
)
def test_links_to_different_files_stay_different_and_redacting_twice_changes_nothing(name, values):
    public = {redact(f"https://example.com/get?{name}={value}") for value in values}
    assert len(public) == len(values)
    assert set(map(redact, public)) == public


def test_the_public_form_of_a_feed_keeps_the_names_of_variables_and_no_secret(tmp_path):
    options = {"api_key": "hunter2", "storage": {"secret": "hunter2"}, "storage_env": {"secret": "S3_SECRET"}}
    feed = FeedSettings(location="https://example.com/a?token=hunter2", options=options).resolved(tmp_path)
    public = redact_settings(feed)
    assert "hunter2" not in public.model_dump_json()
    assert public.options["storage_env"] == {"secret": "S3_SECRET"}
    assert redact_settings(public) == public
