"""A scripted HTTP server on loopback."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.body = json.loads(sent) if sent else None
        self.close_connection = True
        with suppress(ConnectionError):  # the client may have given up
            self.server.answer(self)

    do_GET = do_POST = do_HEAD = respond

    def send(self, status=200, body=b"", headers=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (
            {"Content-Length": len(content), "Connection": "close"} | (headers or {})
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Calls `answer(exchange)` for each request. Use it in a `with`."""

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.answer = answer
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def __exit__(self, *_):
        self.stop()
