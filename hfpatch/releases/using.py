"""From what the user asks for to a set in use. With a full cache it reads a few small files, and nothing else."""

from __future__ import annotations

import importlib
import json
import os
import sys
from typing import Any, Sequence

import hfpatch
from hfpatch.releases import UseError, cache, entering

_CHOOSE_PATCHES = ("HFPATCH", "HFPATCH_ENABLE", "HFPATCH_DISABLE", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD")
_FILL = (
    "import sys; sys.path[:] = sys.argv[1].split(sys.argv[2]); "
    "from hfpatch.releases.filling import main; main(sys.stdin.read())"
)


def use(what: Sequence[object]) -> None:
    texts = _texts(what)
    # A spawned worker runs the script again, perhaps in another folder or after an edit.
    process = sys.modules.get("multiprocessing.process")
    is_spawning = process is not None and getattr(process.current_process(), "_inheriting", False)
    if is_spawning and entering.folder and cache.record(entering.folder)["asked"] == cache.digest(texts):
        return
    folder = prepare(texts)
    if folder == entering.folder:
        return
    modules = [name for each in filter(None, (folder, entering.folder)) for name in cache.record(each)["modules"]]
    if imported := [name for name in dict.fromkeys(modules) if sys.modules.get(name) is not None]:
        raise UseError(
            f"hfpatch.use() comes too late for {', '.join(imported)}, which this process has imported. "
            "Call it before any other import, after a restart in a notebook, or start Python with: hfpatch run --use"
        )
    from hfpatch.releases import children

    enter(folder)
    children.follow()
    importlib.invalidate_caches()
    if versions := sys.modules.get("hfpatch.catalog.versions"):
        versions.forget_installed()


def enter(folder: str) -> None:
    from hfpatch.runtime import notices

    entering.enter(folder)
    notices.announce(summary(cache.record(folder)))


def prepare(what: Sequence[str]) -> str:
    """The folder of a complete set."""
    try:
        places = cache.places()
        shelf = cache.shelf(cache.request_of(_texts(what)), places)
        return cache.find(shelf) or _fill(what, shelf, places)
    except OSError as error:
        raise UseError(f"{error.filename or cache.root()} cannot be read: {error.strerror or error}") from error


def _texts(what: Sequence[object]) -> list[str]:
    """A date, a path or a list is as good as its text."""
    flat = (part for each in what for part in (each if isinstance(each, (list, tuple)) else [each]))
    texts = [os.path.expanduser(os.fsdecode(it) if isinstance(it, (bytes, os.PathLike)) else str(it)) for it in flat]
    if not texts or not all(each.strip() and "\0" not in each for each in texts):
        raise UseError("say what to use: pins such as transformers==4.31.0, a date, a folder or a file")
    return texts


def _fill(what: Sequence[str], shelf: str, places: list[str]) -> str:
    """In a process of its own, since the resolver imports packages that the set may replace."""
    import subprocess

    path = os.pathsep.join([*places, os.path.dirname(os.path.dirname(os.path.abspath(hfpatch.__file__)))])
    unwanted = (*_CHOOSE_PATCHES, "PYTHONPATH", "PYTHONINSPECT")
    variables = {name: value for name, value in os.environ.items() if name not in unwanted}
    programs = (each for each in os.get_exec_path() if each != os.path.join(entering.folder, entering.PROGRAMS))
    variables.update({entering.SET: "", "PATH": os.pathsep.join(programs)})
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-c", _FILL, path, os.pathsep]
    with subprocess.Popen(command, env=variables, text=True, errors="replace", **pipes) as child:
        assert child.stdin and child.stdout and child.stderr
        try:
            child.stdin.write(json.dumps({"what": what, "shelf": shelf, "places": places}))
            child.stdin.close()
            for line in child.stderr:  # a notebook shows only what goes through sys.stderr
                print(line, end="", file=sys.stderr, flush=True)
            answer = child.stdout.read()
        except BaseException:
            child.terminate()
            raise
    if child.returncode:
        raise UseError(f"the process that fetches the releases ended with status {child.returncode}")
    result = json.loads(answer.splitlines()[-1])
    if "error" in result:
        raise UseError(result["error"])
    return result["folder"]


def summary(record: dict[str, Any]) -> str:
    """For a process that has entered the set."""
    count = record["open_vulnerabilities"]
    if any(map(os.environ.get, _CHOOSE_PATCHES)):
        from hfpatch.runtime import vulnerabilities

        count = vulnerabilities.count_open()
    named = [f"{name} {version}" for name, version in record["named"].items()]
    more = len(record["releases"].keys() - record["named"].keys())
    used = ", ".join(named) + f" and {more} more" * bool(more) if named else "the installed releases"
    torch = f", on the installed torch {record['torch']}" if record["torch"] else ""
    holes = "1 known vulnerability stays" if count == 1 else f"{count} known vulnerabilities stay"
    return f"using {used}, as of {record['day']}{torch}; {holes} open"
