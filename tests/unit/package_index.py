"""A package index on the loopback address. Each wheel holds a module and a console script that say its version."""

import base64
import contextlib
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BACKEND = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
PASSWORD = "Hunter2Hunter2"
_ADA = base64.b64encode(f"ada:{PASSWORD}".encode()).decode()


def wheel(name, version, requires=(), python="py3"):
    module = name.replace("-", "_")
    stem, tag = f"{module}-{version}", f"{python}-none-any"
    metadata = [
        f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}",
        *(f"Requires-Dist: {it}" for it in requires),
    ]
    files = {
        "METADATA": "\n".join(metadata),
        "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}",
        "entry_points.txt": f"[console_scripts]\n{name} = {module}:main",
    }
    files = {f"{stem}.dist-info/{file}": text for file, text in files.items()}
    files[f"{module}/__init__.py"] = f"__version__ = {version!r}\ndef main(): print({name!r}, __version__)"
    if name.endswith("-ops"):  # stands for a large compiled one
        files[f"{module}/ops.so"] = "0" * 200_000
    files[f"{stem}.dist-info/RECORD"] = "\n".join(f"{file},," for file in (*files, f"{stem}.dist-info/RECORD"))
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for file, text in files.items():
            archive.writestr(zipfile.ZipInfo(file), f"{text}\n")
    return f"{stem}-{tag}.whl", data.getvalue()


def source_that_needs_torch(name, version, backend="import torch"):
    stem, data = f"{name.replace('-', '_')}-{version}", io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for file, text in {"pyproject.toml": BACKEND, "backend.py": backend}.items():
            member = tarfile.TarInfo(f"{stem}/{file}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return f"{stem}.tar.gz", data.getvalue()


def files_of(table):
    """Each row is `name version day builds requirement...`. The builds are Python tags, `source`, or both."""
    found = {}
    for name, version, day, builds, *requires in map(str.split, table.strip().splitlines()):
        for build in builds.split(","):
            file, data = (
                source_that_needs_torch(name, version) if build == "source" else wheel(name, version, requires, build)
            )
            found[file] = name, day, data
    return found


@contextlib.contextmanager
def serving(indexes, asked=None):
    """`indexes` maps the first part of a path to a table. The day `-` is none. `guarded` asks for ada's password.

    `asked` collects the paths that are requested.
    """
    files = {index: files_of(table) for index, table in indexes.items()}

    def listed(index, file):
        _, day, data = files[index][file]
        fields = {"filename": file, "url": f"/{index}/{file}", "hashes": {"sha256": hashlib.sha256(data).hexdigest()}}
        return fields if day == "-" else {**fields, "upload-time": f"{day}T15:00:00Z"}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if asked is not None:
                asked.append(self.path)
            index, *_, last = self.path.strip("/").split("/")
            if index == "guarded" and self.headers["Authorization"] != f"Basic {_ADA}":
                self.send_error(401)
                return
            page = [listed(index, file) for file, (name, *_) in files[index].items() if name == last]
            body = json.dumps({"meta": {"api-version": "1.1"}, "name": last, "files": page}).encode()
            body = files[index][last][2] if last in files[index] else body
            self.send_response(200 if page or last in files[index] else 404)
            self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json" if page else "application/zip")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "max-age=3600")
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
