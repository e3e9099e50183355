"""A test client that reads pages and presses their buttons as a browser without scripts would."""

from selectolax.lexbor import LexborHTMLParser
from starlette.testclient import TestClient

from dedup_assets.review import create_app


class Page:
    def __init__(self, client, response):
        self.client, self.response = client, response
        self.tree = LexborHTMLParser(response.text)

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in self.tree.css(selector)]

    def text(self, selector="main"):
        return self.texts(selector)[0]

    def follow(self, words):
        return self.client.open(next(link for link in self.tree.css("main a") if words in link.text()).attrs["href"])

    def press(self, words, **typed):
        form = next(form for form in self.tree.css("form") if any(words in each.text() for each in form.css("button")))
        fields = {each.attrs["name"]: each.attrs.get("value") or "" for each in form.css("input")}
        fields |= {each.parent.attrs["name"]: each.attrs["value"] for each in form.css("option[selected]")}
        return Page(self.client, self.client.post(form.attrs["action"], data=fields | typed))


class Client(TestClient):
    def __init__(self, home, tokens=(), host="127.0.0.1", **options):
        super().__init__(create_app(home, host, tokens), base_url="http://127.0.0.1:3001", **options)

    def open(self, address, **query):
        return Page(self, self.get(address, params=query or None).raise_for_status())

    def csrf(self):
        return self.open("/search").tree.css_first("[name=csrf]").attrs["value"]

    def drop(self, data, name="dropped.pdf", address="/search"):
        return Page(self, self.post(address, data={"csrf": self.csrf()}, files={"file": (name, data)}))
