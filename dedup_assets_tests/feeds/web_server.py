"""A web server on loopback whose answers a test sets, and which records what it was asked."""

import hashlib
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    """Added to, or with None taken from, the ETag and Content-Length that the server sends by itself."""
    delay: float = 0


@dataclass
class Request:
    target: str
    headers: Message
    body: bytes
    at: float
    status: int = 0


class WebServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, address):
        super().__init__((address, 0), _Handler)
        self.url = f"http://{address}:{self.server_port}"
        self.requests = []
        self.most_at_once = self.at_once = 0
        self.routes = {}
        self.lock = threading.Lock()

    def serve(self, path, *replies):
        """Answers with each reply in turn, and then keeps to the last: bytes, a Reply, or a function of the Request."""
        self.routes[path] = list(replies)
        return self.url + path

    def reply_to(self, request):
        with self.lock:
            self.requests.append(request)
            replies = self.routes.get(request.target.partition("?")[0], [Reply(status=404)])
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        reply = reply(request) if callable(reply) else reply
        reply = Reply(reply) if isinstance(reply, bytes) else reply
        time.sleep(reply.delay)
        with self.lock:
            self.at_once -= 1
        return reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, self.headers, sent, time.monotonic())
        reply = self.server.reply_to(request)
        length = str(len(reply.body))
        headers = {"ETag": f'"{hashlib.sha256(reply.body).hexdigest()[:16]}"', "Content-Length": length} | reply.headers
        conditions = (("If-None-Match", "ETag"), ("If-Modified-Since", "Last-Modified"))
        unchanged = any(headers.get(tag) and self.headers.get(asked) == headers[tag] for asked, tag in conditions)
        request.status = 304 if unchanged and reply.status == 200 else reply.status
        self.send_response(request.status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if request.status != 304:
            self.wfile.write(reply.body)
        self.close_connection = headers["Content-Length"] != length

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


def redirect(to, **headers):
    return Reply(status=302, headers={"Location": to} | headers)


@contextmanager
def web_server(address="127.0.0.1"):
    with WebServer(address) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
