"""Puts a set of releases in front of the environment. Each child runs this as it starts, so it imports nothing new."""

import os
import sys

from hfpatch import _watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

SET = "_HFPATCH_RELEASES"  # its folder
COMMAND = "_HFPATCH_COMMAND"  # the id of the process that `hfpatch run` becomes
_TOLD = "_HFPATCH_ON_ITS_OWN"
BOOTSTRAP_VARIABLE = "_HFPATCH_BOOTSTRAP"
BOOTSTRAP = os.path.join(os.path.dirname(os.path.abspath(_watcher.__file__)), "_bootstrap")

# In a set's folder.
PACKAGES, PROGRAMS, PLACES = "packages", "bin", "places.txt"
# Not there. On PYTHONPATH it names the set for launchers that take only that variable to other machines.
_MARK = "hfpatch-releases"

folder = ""  # of the set that this process uses
added: "list[str]" = []  # to sys.path


def environment() -> str:
    return os.path.realpath(sys.prefix)


def enter(new: str) -> bool:
    """Whether it could: a set is made for one environment."""
    global folder
    with open(os.path.join(new, PLACES), encoding="utf-8", errors="surrogateescape") as file:
        made_for, *of_the_project = file.read().splitlines()
    if made_for != environment():
        return False
    packages = os.path.join(new, PACKAGES)
    names = os.listdir(packages)
    sys.path[:] = [each for each in sys.path if each not in (*added, packages, *of_the_project)]
    before, at = list(sys.path), _position(names)
    sys.path[at:at] = [packages, *of_the_project]
    if any(name.endswith(".pth") for name in names):
        import site

        site.addsitedir(packages)
    folder, added[:] = new, [each for each in sys.path if each not in before]
    os.environ.update(variables(new, os.environ))
    return True


def _position(names: "list[str]") -> int:
    """Where site-packages would be, so that a project's own copy of a library still comes first.

    On a cluster, `module load` puts installed packages on PYTHONPATH. Those give way.
    """
    library = os.path.dirname(os.__file__)
    start = sys.path.index(library) if library in sys.path else len(sys.path)
    ours = _distributions(names)
    for at, place in enumerate(sys.path[:start]):
        if os.path.isdir(place) and os.access(place, os.R_OK) and ours & _distributions(os.listdir(place)):
            return at
    while start < len(sys.path) and (sys.path[start] == library or sys.path[start].endswith(("lib-dynload", "DLLs"))):
        start += 1
    return start


def _distributions(names: "list[str]") -> "set[str]":
    return {name.partition("-")[0].lower() for name in names if name.endswith(".dist-info")}


def variables(new: str, given: "Mapping[str, str]") -> "dict[str, str]":
    """Those that take a set to every child."""
    old = given.get(SET, new)
    path = [each for each in given.get("PYTHONPATH", "").split(os.pathsep) if not is_mark(each)]
    path = [each for each in path if each != BOOTSTRAP] if any(path) else []
    programs, stale = os.path.join(new, PROGRAMS), os.path.join(old, PROGRAMS)
    others = [each for each in os.get_exec_path(given) if each not in (programs, stale)]
    return {
        SET: new,
        BOOTSTRAP_VARIABLE: BOOTSTRAP,
        "PYTHONPATH": os.pathsep.join([BOOTSTRAP, os.path.join(new, _MARK), *path]),
        "PATH": os.pathsep.join([programs, *others]),
    }


def is_mark(entry: str) -> bool:
    return os.path.basename(entry) == _MARK


def inherit() -> None:
    """Takes the parent's set. Python would go on after an exception at its start, on the wrong releases."""
    if folder:
        return
    try:
        if enter(os.environ[SET]):
            return
    except (OSError, ValueError) as error:
        _stop(f"the releases that this job uses cannot be read: {error}")
    if os.environ.get(COMMAND) == str(os.getpid()):
        _stop(f"{sys.executable} is not the Python that these releases are for. Run it as: {sys.executable} -m hfpatch")
    if os.environ.get(_TOLD) != sys.prefix:
        os.environ[_TOLD] = sys.prefix  # its own children need not say it again
        sys.stderr.write(f"hfpatch: {sys.executable} is of another environment, and runs on its own releases\n")


def _stop(message: str) -> None:
    sys.stderr.write(f"hfpatch: {message}\n")
    sys.stderr.flush()
    os._exit(2)
