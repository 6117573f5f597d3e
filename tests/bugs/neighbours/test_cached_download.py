"""The function that diffusers and sentence-transformers get really downloads."""

import contextlib
import functools
import http.server
import os
import threading
from pathlib import Path

import pytest

pytestmark = pytest.mark.needs("diffusers-imports-on-new-hub", "sentence-transformers-takes-new-hub")


@contextlib.contextmanager
def server(files):
    """Serves `files`, and notes each request."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.command, self.headers["Authorization"]))
            body, start = files.get(self.path, b""), int((self.headers["Range"] or "=0-").split("=")[1][:-1])
            self.send_response(302 if self.path == "/moved" else 206 if start else 200 if body else 404)
            if self.path == "/moved":
                self.send_header("Location", f"http://localhost:{self.server.server_port}/whole")
            self.send_header("ETag", f'"{body.hex()}"')
            self.send_header("Content-Length", str(len(body) - start))
            self.end_headers()
            return body[start:]

        def do_GET(self):
            body = self.do_HEAD()
            self.wfile.write(body[:4] if self.path == "/cut" else body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", requests
        running.shutdown()


def online(library):
    import huggingface_hub
    from diffusers.utils import dynamic_modules_utils
    from sentence_transformers import util

    os.environ.update(HF_TOKEN="saved", NO_PROXY="127.0.0.1,localhost")
    huggingface_hub.constants.HF_HUB_OFFLINE = False
    huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE = 2
    huggingface_hub.configure_http_backend()
    assert not hasattr(huggingface_hub, "cached_download")
    return {"diffusers": dynamic_modules_utils, "sentence-transformers": util}[library].cached_download


def test_it_downloads_once_for_each_content_and_falls_back_on_the_cache(tmp_path):
    download, files = online("diffusers"), {"/pipeline.py": b"first"}
    with server(files) as (address, requests):
        first, again = (download(f"{address}/pipeline.py", cache_dir=tmp_path) for _ in range(2))
        assert (first, Path(first).read_bytes()) == (again, b"first")
        os.utime(first, (0, 0))
        files["/pipeline.py"] = b"second"
        assert Path(download(f"{address}/pipeline.py", cache_dir=tmp_path)).read_bytes() == b"second"
    assert requests == [(method, None) for method in ("HEAD", "GET", "HEAD", "HEAD", "GET")]
    assert Path(download(f"{address}/pipeline.py", cache_dir=tmp_path, local_files_only=True)).read_bytes() == b"second"


def test_a_broken_download_is_resumed_and_a_token_stays_with_its_host(tmp_path):
    download = functools.partial(online("sentence-transformers"), cache_dir=tmp_path)
    with server({"/cut": b"halfhalf", "/moved": b"x", "/whole": b"all"}) as (address, requests):
        for path in ("/missing", "/cut"):
            with pytest.raises(OSError, match=r"IncompleteRead|Consistency check|404"):
                download(address + path, force_filename="1_Pooling/config.json")
        assert not (tmp_path / "1_Pooling" / "config.json").exists()
        found = download(f"{address}/cut", force_filename="1_Pooling/config.json")
        assert (Path(found), Path(found).read_bytes()) == (tmp_path / "1_Pooling" / "config.json", b"halfhalf")
        requests.clear()
        assert Path(download(f"{address}/moved", token="given")).read_bytes() == b"all"
    assert requests == [("HEAD", "Bearer given"), ("GET", None)]
