"""A Hub on the loopback address, whose models are the folders of a folder."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_COMMIT = "0" * 40


@contextlib.contextmanager
def serving(models: Path) -> Iterator[str]:
    def content(path: str) -> bytes | None:
        if asked := re.match(r"/api/models/lab/(\w+)", path):
            files = [{"rfilename": each.name} for each in (models / asked[1]).iterdir()]
            return json.dumps({"id": f"lab/{asked[1]}", "sha": _COMMIT, "siblings": files}).encode()
        asked = re.fullmatch(r"/lab/(\w+)/resolve/\w+/(\w[\w.]*)", path)
        file = asked and models / asked[1] / asked[2]
        return file.read_bytes() if file and file.is_file() else None

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = content(self.path)
            self.send_response(404 if body is None else 200)
            self.send_header("ETag", f'"{hashlib.sha1(body or b"").hexdigest()}"')
            self.send_header("X-Repo-Commit", _COMMIT)
            if body is None:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body or b"")

        do_HEAD = do_GET

        def log_message(self, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
