"""A schema registry that holds one schema."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from peers.process import HOST


@contextmanager
def serve(file: Path) -> Iterator[str]:
    """Yields the URL of a registry on loopback, which keeps its schema in the file."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            file.write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
            self.do_GET()

        def do_GET(self) -> None:
            body = json.dumps({"id": 1, "schema": json.loads(file.read_text())["schema"]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://{HOST}:{server.server_port}"
        finally:
            server.shutdown()
