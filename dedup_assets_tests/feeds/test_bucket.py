import fsspec
import pytest
from fsspec.implementations.ftp import FTPFileSystem

from dedup_assets.errors import FeedError, FetchError, RefusedError, UsageError
from dedup_assets.feeds import bucket as bucket_module
from dedup_assets.feeds.options import StorageOptions
from dedup_assets.settings import Settings


def test_a_prefix_is_listed_page_by_page_and_every_key_can_be_fetched(s3, opened, monkeypatch):
    monkeypatch.setattr(bucket_module, "PAGE_SIZE", 2)
    names = ["a", "a/b.txt", "odd #1?key=2 [é]*.txt", "x::y", "z//z"]
    others = {"in/": b"", "in/empty/": b"", "inbox/other": b"", "in/store/file": b""}
    bucket = s3.bucket({f"in/{name}": name.encode() for name in names} | others)
    feed = opened(f"{bucket}/in/", settings={"storage_url": f"{bucket}/in/store"})
    assert [feed.read_later(item).decode() for item in feed.listing()] == list(feed.items()) == names


def test_the_etag_is_stamp_and_validator(s3, opened):
    bucket = s3.bucket({"a.txt": b"one", "empty": b""})
    feed = opened(f"{bucket}/a.txt")
    item = feed.items()["a.txt"]
    assert feed.feed.fetch(item, item.stamp) is None
    s3.put(bucket, "a.txt", b"two")
    assert feed.items()["a.txt"].stamp != item.stamp
    assert b"".join(feed.feed.fetch(item, item.stamp).chunks) == b"two"
    assert opened(f"{bucket}/empty").read() == b""


def test_an_object_that_is_replaced_while_it_is_read_is_a_failed_fetch(s3, opened):
    bucket = s3.bucket({"a": b"one"})
    feed = opened(bucket)
    download = feed.feed.fetch(feed.items()["a"], None)
    s3.put(bucket, "a", b"two")
    with pytest.raises(FetchError, match="changed"):
        list(download.chunks)


def test_a_missing_bucket_or_prefix_is_down_but_an_empty_bucket_is_not(s3, opened):
    assert opened(s3.bucket()).items() == {}
    for location in ("s3://no-such-bucket", f"{s3.bucket()}/typo"):
        with pytest.raises(FeedError, match="not found"):
            opened(location).items()


def test_a_manifest_in_a_bucket_names_its_own_objects_and_only_allowed_others(s3, opened, manifest):
    other = s3.bucket({"b": b"b"})
    bucket = s3.bucket({"in/feed.csv": f"id,path\na,a\nb,{other}/b\nc,gone".encode(), "in/a": b"a"})
    feed = opened(f"{bucket}/in/feed.csv", kind="manifest")
    items = feed.items()
    assert feed.read_later(items["a"]) == b"a"
    with pytest.raises(RefusedError):
        feed.read(items["b"])
    with pytest.raises(FetchError, match="not found"):
        feed.read(items["c"])
    assert opened(f"{bucket}/in/feed.csv", kind="manifest", options={"buckets": [other]}).read(items["b"]) == b"b"
    assert manifest(f"url\n{other}/b").read() == b"b"


def test_rows_beside_a_manifest_are_fetched_with_its_login(opened):
    site = "memory://clerk:secret@server"
    fsspec.filesystem("memory").pipe({f"{site}/feed.csv": b"id,path\na,a.txt", f"{site}/a.txt": b"a"})
    feed = opened(f"{site}/feed.csv", kind="manifest")
    item = feed.items()["a"]
    assert item.location == "memory://clerk@server/a.txt"
    assert feed.read(item) == opened(f"{site}/feed.csv", kind="manifest").read(item) == b"a"


def test_another_fsspec_store_is_walked(opened, tmp_path):
    fsspec.filesystem("memory").pipe({f"{tmp_path}/b": b"b", f"{tmp_path}/a/c": b"c"})
    feed = opened(f"memory://{tmp_path}")
    assert {name: feed.read(item) for name, item in feed.items().items()} == {"a/c": b"c", "b": b"b"}


def test_a_missing_extra_prints_its_install_command(opened, monkeypatch):
    def not_installed(scheme):
        raise ImportError

    monkeypatch.setattr(fsspec, "get_filesystem_class", not_installed)
    with pytest.raises(UsageError, match=r"pip install 'dedup-assets\[s3\]'"):
        opened("s3://bucket")


def test_a_name_on_a_file_server_is_no_link(monkeypatch):
    class Server(FTPFileSystem):
        def __init__(self, **arguments):
            self.arguments = arguments

        def __del__(self):
            pass

    monkeypatch.setattr(bucket_module, "filesystem_class", lambda location: Server)
    server, path = bucket_module.ObjectClient(StorageOptions(), Settings()).open("ftp://me@files.test:22/in/why?#1.txt")
    assert (server.arguments, path) == (
        {"host": "files.test", "port": 22, "username": "me", "use_listings_cache": False},
        "/in/why?#1.txt",
    )
