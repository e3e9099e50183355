import re

import pytest
from starlette.routing import Route

from dedup_assets.actions import decisions
from dedup_assets.checks import failures
from dedup_assets.errors import UsageError
from dedup_assets.review import Token, access, create_app, serve
from dedup_assets.review.paths import path_of
from dedup_assets.stages.boilerplate.bodies import source_id
from dedup_assets_tests.makers import prose, resaved
from dedup_assets_tests.review.client import Client

EVERYONE, HARBOUR = Token("audit", "a" * 20), Token("accounts", "h" * 20, "harbour")


def signed_in(harness, token):
    client = Client(harness.home, [EVERYONE, HARBOUR])
    client.post("/sign-in", data={"token": token.secret}).raise_for_status()
    return client


@pytest.fixture(scope="module")
def zebra(two_owners):
    """The names of the other owner's things, by the parameter that takes each."""
    left, right = two_owners.id("Zebra LT-2041.pdf"), two_owners.id("Zebra LT-2041 reissued.pdf")
    made = decisions.both_stand(
        two_owners.home, *map(two_owners.id, ["Zebra agreement.pdf", "Zebra agreement v2.pdf"]), by="Zebra"
    )
    with two_owners.home.ledger.write() as connection:
        failures.replace(connection, "unique_text", failures.locate(connection, [left]), rejected=False)
    return {
        "check": "unique_text",
        "document_id": left,
        "left": left,
        "right": right,
        "name": two_owners.document("Zebra agreement.pdf").group_id,
        "delivery_id": two_owners.delivery("Zebra LT-2041.pdf").delivery_id,
        "review_id": next(review for review in two_owners.reviews() if review.owner == "zebra").review_id,
        "decision_id": made.decision_id,
        "day": two_owners.home.settings.today(),
        "source": source_id("zebra", "Zebra inbox"),
        "part": "deliveries",
        "number": 1,
        "position": 3,
    }


def every_route(client, names):
    """So that a route added later is tested too: method, address, and whether it names something of an owner."""
    for route in client.app.routes:
        if isinstance(route, Route) and not route.path.startswith("/sign-"):
            owned = bool(route.param_convertors.keys() - {"day", "position", "check"}) or "POST" in route.methods
            for method in route.methods - {"HEAD"}:
                yield method, route.path_format.format(**names), owned and route.path != "/search"


def snapshot(harness):
    return harness.documents(), harness.reviews(), decisions.history(harness.home)


def test_a_limited_token_sees_and_changes_nothing_of_another_owner_on_any_route(two_owners, zebra):
    client, before = signed_in(two_owners, HARBOUR), snapshot(two_owners)
    query = {"owner": "zebra", "q": "ebra", "decided": zebra["decision_id"]}
    form = {"csrf": client.csrf(), "decision": "same", "first": zebra["left"], "second": zebra["right"], "number": "7"}
    form |= {"chosen": f"seen {zebra['left']} {zebra['right']}", "decided": zebra["decision_id"]}
    file = {"file": ("a.pdf", (two_owners.inbox / "zebra/Zebra undated.pdf").read_bytes())}
    routes = list(every_route(client, zebra))
    for method, address, owned in routes:
        body = {"data": form, "files": file} if method == "POST" else {}
        response = client.request(method, address, params=query, **body)
        assert response.status_code == (404 if owned else 200), address
        assert not re.search("(?i)zebra|Recorded:", response.text), address
    assert len(routes) > 20
    assert snapshot(two_owners) == before


def test_those_same_pages_show_that_owner_to_an_unlimited_token(two_owners, zebra):
    client = signed_in(two_owners, EVERYONE)
    for method, address, _ in every_route(client, zebra):
        # The audit's findings come later, and have a test of their own.
        if method == "GET" and address != "/audit":
            response = client.get(address, params={"q": "ebra"}).raise_for_status()
            assert "html" not in response.headers["content-type"] or "Zebra" in response.text, address


def test_a_limited_token_counts_and_finds_only_its_own(two_owners, zebra):
    client = signed_in(two_owners, HARBOUR)
    assert client.open("/").texts(".attention a, .tiles b")[:2] == ["3 reviews and held documents", "33"]
    for address in ("/", "/documents", "/deliveries", f"/days/{zebra['day']}"):
        unknown = client.open(address, feed="Okapi inbox").response.text
        assert client.open(address, feed="Zebra inbox").response.text == unknown.replace("Okapi", "Zebra")
    assert "33 deliveries" in client.open(f"/days/{zebra['day']}").text(".lede")
    theirs = two_owners.delivery("Zebra undated.pdf")
    for query in (theirs.sha256, theirs.location, f"{theirs.location}.new", *map(str, zebra.values())):
        page = client.open("/search", q=query)
        assert "zebra" not in page.text().replace(query, "").lower()
    assert "Zebra" not in client.drop(resaved((two_owners.inbox / "zebra/Zebra agreement.pdf").read_bytes())).text()
    own = two_owners.id("agreement.pdf")
    assert client.get(path_of(own, zebra["left"])).status_code == 404
    for first, second in ((own, zebra["left"]), (zebra["left"], own)):
        form = {"csrf": client.csrf(), "decision": "same", "first": first, "second": second}
        assert client.post("/decisions", data=form).status_code == 404


def test_with_tokens_every_route_needs_one(two_owners, zebra):
    client = Client(two_owners.home, [EVERYONE], follow_redirects=False)
    for method, address, _ in every_route(client, zebra):
        response = client.request(method, address)
        assert response.status_code == 401 or response.headers["location"].startswith("/sign-in"), address
        assert client.request(method, address, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/", params={"token": EVERYONE.secret}).status_code == 303
    assert client.get("/", headers={"Authorization": f"Bearer {EVERYONE.secret}"}).status_code == 200


def test_every_form_needs_its_own_page(two_owners, zebra):
    client, before = Client(two_owners.home), snapshot(two_owners)
    good = {"csrf": client.csrf()}
    for method, address, _ in every_route(client, zebra):
        if method == "POST":
            assert client.post(address).status_code == 403
            assert client.post(address, data={"csrf": "stale"}).status_code == 403
            for header in ({"Origin": "http://127.0.0.1:8000"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
                assert client.post(address, data=good, headers=header).status_code == 403
    assert snapshot(two_owners) == before


def test_a_session_decides_under_its_tokens_name_and_ends(office, monkeypatch):
    client = Client(office.home, [HARBOUR])
    assert client.post("/sign-in", data={"token": "wrong"}).status_code == 401
    response = client.post("/sign-in?then=/reviews", data={"token": HARBOUR.secret})
    assert (response.url.path, "HttpOnly" in response.history[0].headers["set-cookie"]) == ("/reviews", True)
    session = client.cookies[access.COOKIE]
    assert HARBOUR.secret not in session + response.text + repr(HARBOUR)
    page = client.open("/reviews/at/0").press("Both stand")
    assert decisions.history(office.home)[0].made_by == "accounts"
    page.press("Sign out")
    assert client.get("/", headers={"Cookie": f"{access.COOKIE}={session}"}).url.path == "/sign-in"
    monkeypatch.setattr(access, "SESSION_SECONDS", -1)
    assert client.post("/sign-in", data={"token": HARBOUR.secret}).url.path == "/sign-in"


@pytest.mark.parametrize("then", ["https://example.org/", "//example.org", "/\\example.org", "/\t/example.org"])
def test_signing_in_leads_to_no_other_site(harness, then):
    client = Client(harness.home, [EVERYONE], follow_redirects=False)
    assert client.post("/sign-in", params={"then": then}, data={"token": EVERYONE.secret}).headers["location"] == "/"


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:3001", 200), ("[::1]:3001", 200), ("example.org", 403), ("127.0.0.1.example.org", 403), ("", 403)],
)
def test_on_loopback_only_loopback_names_are_answered(client, host, status):
    assert client.get("/", headers={"Host": host}).status_code == status


def test_a_proxys_name_is_answered_only_with_tokens(harness):
    harness.reopen(review_url="https://review.example.org")
    headers = {"Host": "review.example.org", "Origin": "https://review.example.org"}
    assert Client(harness.home).get("/", headers=headers).status_code == 403
    client = Client(harness.home, [EVERYONE], follow_redirects=False)
    assert "Secure" in client.post("/sign-in", data={"token": EVERYONE.secret}, headers=headers).headers["set-cookie"]


def test_without_a_token_no_other_address_is_served_and_no_other_machine_answered(harness):
    with pytest.raises(UsageError, match="needs a token"):
        create_app(harness.home, "0.0.0.0")
    assert Client(harness.home, client=("192.0.2.7", 1)).get("/").status_code == 403


def test_a_port_that_cannot_be_had_is_named(harness):
    with pytest.raises(UsageError, match="port 70000"):
        serve(harness.home.settings, "127.0.0.1", 70_000)


def test_tokens_come_from_the_environment(monkeypatch):
    monkeypatch.setenv(access.TOKENS_VARIABLE, f"audit:{'a' * 20}, accounts:{'h' * 20}:Harbour%2C Inc\n")
    assert access.tokens_from_environment() == [EVERYONE, Token("accounts", "h" * 20, "Harbour, Inc")]


@pytest.mark.parametrize("value", ["s" * 20, "name:sss", f"name:{'s' * 20}:", f"a:{'s' * 20},b:{'s' * 20}:harbour"])
def test_a_doubtful_token_is_refused_without_being_quoted(monkeypatch, value):
    monkeypatch.setenv(access.TOKENS_VARIABLE, value)
    with pytest.raises(UsageError) as raised:
        access.tokens_from_environment()
    assert "sss" not in str(raised.value)


def test_a_documents_content_is_only_ever_text(harness, client):
    markup = '"><b id=own>1'
    fields = {"owner": markup, "supplier": markup, "number": "A-1", "source_url": "javascript:void(0)", markup: markup}
    rows = [
        {"id": f"{markup}{n}", "text": f"{prose(1)} <i/id=own>{n} {markup}{n}", "total": n} | fields for n in (1, 2)
    ]
    harness.run(harness.manifest(rows, name=markup))
    first = harness.deliveries()[0]
    addresses = ["/", "/reviews", "/reviews/at/0", "/groups", f"/days/{first.day}", path_of(first.document_id)]
    for page in [
        *map(client.open, addresses),
        client.open("/search", q=markup),
        client.open("/search", q=first.sha256),
    ]:
        assert markup in page.text()
        assert not page.tree.css("#own, [href^=javascript], [style], script:not([src^='/static/'])")
        assert page.response.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
    download = client.get(f"/deliveries/{first.delivery_id}/file")
    assert (download.text, download.headers["content-type"]) == (rows[0]["text"], "application/octet-stream")
    assert download.headers["content-disposition"] == "attachment; filename*=UTF-8''%22%3E%3Cb%20id%3Down%3E11.txt"
