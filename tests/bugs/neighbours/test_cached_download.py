"""The function that diffusers and sentence-transformers get really downloads."""

import contextlib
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
            body = files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("ETag", f'"{body.hex()}"')
            self.send_header("Content-Length", str(len(body) + (self.path == "/cut")))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", requests
        running.shutdown()


def online(library):
    import huggingface_hub
    from diffusers.utils import dynamic_modules_utils
    from sentence_transformers import util

    os.environ.update(HF_TOKEN="saved", NO_PROXY="127.0.0.1")
    huggingface_hub.constants.HF_HUB_OFFLINE = False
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


def test_a_failed_download_leaves_no_file(tmp_path):
    download = online("sentence-transformers")
    with server({"/cut": b"half", "/whole": b"all"}) as (address, requests):
        for path in ("/cut", "/missing"):
            with pytest.raises(OSError, match=r"IncompleteRead|ended after|404"):
                download(address + path, cache_dir=tmp_path, force_filename="1_Pooling/config.json")
        assert [each for each in tmp_path.rglob("*") if each.is_file()] == []
        found = download(f"{address}/whole", cache_dir=tmp_path, force_filename="1_Pooling/config.json", token="given")
    assert (Path(found), Path(found).read_bytes()) == (tmp_path / "1_Pooling" / "config.json", b"all")
    assert requests[-1] == ("GET", "Bearer given")
