"""A library's own tests, taken from its source distribution, and a run of accelerate's."""

from __future__ import annotations

import hashlib
import io
import os
import subprocess
import tarfile
import tempfile
import urllib.request
from pathlib import Path
from xml.etree import ElementTree

from lab.cache import ROOT, environment, once
from lab.environments import releases, stacks, venvs

_LEFT_OUT = {
    # These read files that the source distribution lacks, and take seconds each to find that out.
    "every release": ("test_examples", "TpuConfigTester"),
    # It compares the whole machine's free memory, which the sessions beside it move.
    "0.33.0": ("test_free_memory_dereferences_prepared_components",),
}


def tests_of(release: str, package: str = "accelerate") -> Path:
    def download(folder: Path) -> None:
        [file] = [each for each in releases.files(package) if each["filename"] == f"{package}-{release}.tar.gz"]
        with urllib.request.urlopen(file["url"], timeout=120) as response:
            data = response.read()
        if hashlib.sha256(data).hexdigest() != file["hashes"]["sha256"]:
            raise RuntimeError(f"{file['filename']} does not match its hash")
        (folder / "tests").mkdir(parents=True)
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            for member in archive:
                content = archive.extractfile(member)
                if content and Path(member.name).parent.name == "tests":
                    (folder / "tests" / Path(member.name).name).write_bytes(content.read())

    return once(ROOT / "upstream" / f"{package}-{release}", download)


def outcomes(release: str, patched: bool) -> dict[str, str]:
    """For each test, `passed` or why not. The unpatched run cannot change, so it is made once."""
    built = venvs.build(stacks.around("accelerate", release), tools=("parameterized",))
    selection = " and ".join(f"not {name}" for name in (*_LEFT_OUT["every release"], *_LEFT_OUT.get(release, ())))
    kept = ROOT / "upstream" / f"{built.python.parents[1].name}-{hashlib.sha1(selection.encode()).hexdigest()[:6]}"

    def run(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        # Through `hfpatch run`, since many of the tests start processes.
        command: list[Path | str] = [
            built.python,
            "-m",
            "hfpatch",
            "run",
            "--",
            built.python,
            "-m",
            "pytest",
            tests_of(release) / "tests",
        ]
        options = ["--continue-on-collection-errors", "-p", "no:cacheprovider", f"--junitxml={folder / 'report.xml'}"]
        options += ["-k", selection]
        variables = environment(
            HFPATCH=str(int(patched)), HFPATCH_STRICT="1", HF_HUB_OFFLINE="1", TRANSFORMERS_OFFLINE="1"
        )
        # For the tests that call the `accelerate` command.
        variables["PATH"] = os.pathsep.join([*(str(each / "bin") for each in built.packages), variables["PATH"]])
        variables["PYTHONPATH"] = os.pathsep.join([variables["PYTHONPATH"], *map(str, built.packages)])
        result = subprocess.run([*command, *options], cwd=folder, env=variables, capture_output=True, text=True)
        if result.returncode not in (0, 1):
            raise RuntimeError(f"pytest could not run:\n{result.stdout}{result.stderr}")

    with tempfile.TemporaryDirectory() as scratch:
        folder = once(Path(scratch, "run") if patched else kept, run)
        cases = ElementTree.parse(folder / "report.xml").iter("testcase")
    return {
        f"{case.get('classname', '').rpartition('.')[2]}.{case.get('name')}": next(
            (f"{each.tag}: {each.get('message')}" for each in case if each.tag in ("failure", "error", "skipped")),
            "passed",
        )
        for case in cases
    }
