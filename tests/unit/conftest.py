"""A copy of hfpatch with a toy catalogue, beside a toy library. These test the mechanism, never a patch."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from hfpatch.cli import main
from lab import index

CHECKOUT = Path(__file__).parents[2]

LIBRARY = {
    "accelerate/__init__.py": """
        __version__ = "0.17.1"
        from .maths import Counter, double
    """,
    "accelerate/maths.py": """
        def double(x):
            return x + x + 1

        class Counter:
            def total(self):
                return -1
    """,
    "accelerate/late.py": """
        def greet():
            return "helo"
    """,
}
PATCHES = {
    "doubles": ("wrong-result", "accelerate", "accelerate.maths:double", "call.proceed() - 1"),
    "counts": ("crash", "accelerate", "accelerate.maths:Counter.total", "abs(call.proceed())"),
    "greets": ("crash", "accelerate.late", "accelerate.late:greet", "'hello'"),
    "shouts": ("opt-in", "accelerate.late", "accelerate.late:greet", "call.proceed().upper()"),
}


def clean_environment(**variables):
    kept = {name: value for name, value in os.environ.items() if "HFPATCH" not in name and name != "PYTHONPATH"}
    return {**kept, **variables}


class Project:
    def __init__(self, root):
        self.root = root
        shutil.copytree(CHECKOUT / "hfpatch", root / "hfpatch", ignore=shutil.ignore_patterns("bugs", "index"))
        for name, text in LIBRARY.items():
            self.write(name, text)
        for name in ("bugs", "bugs/toy"):
            self.write(f"hfpatch/{name}/__init__.py", "")
        self.libraries = {
            "accelerate": {"modules": ["accelerate"], "oldest": "0.12.0", "companions": ["transformers"]},
            "transformers": {"modules": ["transformers"], "oldest": "4.25.1", "companions": ["accelerate"]},
        }
        self.entries = {}
        for name, (kind, module, target, result) in PATCHES.items():
            fields = {"folder": "toy", "kind": kind, "module": module}
            self.entries[name] = {"id": name, **fields, "affects": [{"accelerate": "<0.18.0"}]}
            self.write(
                f"hfpatch/bugs/toy/{name}/patch.py",
                f"""
                def apply(patch):
                    @patch.wrap({target!r})
                    def fix(call):
                        patch.fired()
                        return {result}
                """,
            )
        self.write_matrix()

    def write(self, name, text):
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text))
        # Python trusts its bytecode if the size and the second of the change are the same.
        for stale in file.parent.glob(f"__pycache__/{file.stem}.*"):
            stale.unlink()
        if file.name == "patch.py" and (self.root / "compat_matrix.yaml").exists():
            self.write_matrix()

    def write_matrix(self):
        matrix = {"libraries": self.libraries, "patches": [], "problems": []}
        for name, fields in self.entries.items():
            self.write(f"hfpatch/bugs/toy/{name}/__init__.py", "")
            self.write(f"hfpatch/bugs/toy/{name}/README.md", "# Toy\n\nIt is wrong.\n\n## What to do\n\nFixes it.\n")
            matrix["problems" if fields["kind"] == "advisory" else "patches"].append(fields)
        self.write("compat_matrix.yaml", json.dumps(matrix))
        for file, text in index.files(self.root).items():
            self.write(file, text)

    def set_version(self, version):
        self.write("accelerate/__init__.py", LIBRARY["accelerate/__init__.py"].replace("0.17.1", version))

    def python(self, *arguments, code=0, **variables):
        variables = clean_environment(**{"PYTHONPATH": str(self.root), **variables})
        command = [sys.executable, "-W", "error", *arguments]
        result = subprocess.run(
            command, cwd=self.root.parent, env=variables, capture_output=True, text=True, timeout=60
        )
        assert result.returncode == code, result.stdout + result.stderr
        return result

    def run(self, script, **options):
        prelude = "def states(): return {each.id: each.state for each in __import__('hfpatch').status()}\n"
        script_file = self.root.parent / "script.py"
        script_file.write_text(prelude + textwrap.dedent(script))
        return self.python(str(script_file), **options)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "site")


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(contents, *arguments, code=0):
        for name, data in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        found = main(["check", *(arguments or ("--json", next(iter(contents))))])
        out, err = capsys.readouterr()
        assert code is None or found == code, (out + err)[:2000]
        assert "\033" not in out + err
        if found == 2:
            assert (out, err.count("\n")) == ("", 1)
            return err
        return json.loads(out) if out.startswith("{") else out

    return run
