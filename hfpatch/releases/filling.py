"""Makes a set, in a process of its own. Whatever ends it, the set is complete or absent."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import shutil
import signal
import socket
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any, Iterator, Sequence

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from hfpatch.catalog.entries import MatrixError
from hfpatch.project.locking import history, indexes, programs, uv
from hfpatch.project.locking.locking import Lock
from hfpatch.project.locking.providers import distributions
from hfpatch.project.locking.wanted import some
from hfpatch.project.user_text import ProjectError, excerpt, printable
from hfpatch.releases import UseError, asking, cache, entering, finishing, installed, kinds
from hfpatch.releases.choosing import Choice
from hfpatch.releases.dating import Dating
from hfpatch.releases.fetching import Fetcher
from hfpatch.runtime import vulnerabilities

_DAY = 24 * 3600
_MOST_NAMED = 4


def main(order: str) -> None:
    """Progress goes to standard error, and the answer to standard output."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, frame: sys.exit(128 + number))  # so that it cleans up
    try:
        answer = {"folder": _fill(**json.loads(order))}
    except (MatrixError, ProjectError, UseError) as error:
        answer = {"error": str(error).replace("lock needs", "--use needs")}
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        answer = {
            "error": f"these releases are not in the cache, and cannot be put there: {where}{error.strerror or error}. "
            f"Run the command once where {cache.root()} can be written, or set {cache.VARIABLE}"
        }
    print(json.dumps(answer))


def _fill(what: Sequence[str], shelf: str, places: Sequence[str]) -> str:
    asked = asking.read(what)
    files = cache.state_of(asked.files)
    os.makedirs(shelf, exist_ok=True)
    with _turn(shelf) as is_alone:
        if found := cache.find(shelf):
            return found
        mine = f"{cache.UNFINISHED}{cache.digest(socket.gethostname())}-"
        _sweep(shelf, mine if is_alone else None)
        unfinished, final = Path(shelf, mine + uuid.uuid4().hex), os.path.join(shelf, cache.digest(files))
        (unfinished / entering.PACKAGES).mkdir(parents=True)
        try:
            with tempfile.TemporaryDirectory(prefix="hfpatch-") as scratch:
                record = _make(asked, places, unfinished, scratch)
            record.update(files=files, asked=cache.digest(what))
            with open(unfinished / cache.RECORD, "w", encoding="utf-8") as file:
                json.dump(record, file, indent=1)
                file.flush()
                os.fsync(file.fileno())
            try:
                if os.path.isdir(final) and not cache.is_whole(final):
                    shutil.rmtree(final)
                unfinished.rename(final)
            except OSError:
                if not cache.is_whole(final):  # else another machine was faster
                    raise
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)  # what is left is swept by the next
    return final


@contextlib.contextmanager
def _turn(shelf: str) -> Iterator[bool]:
    """Gives whether it has the lock. Without one, each process makes the set, and the first to finish names it."""
    if sys.platform == "win32":
        yield False
        return
    import fcntl

    path, has_lock = os.path.join(shelf, "lock"), True
    is_anothers = os.path.exists(path) and not os.access(path, os.W_OK)
    with open(path, "r" if is_anothers else "a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            uv.progress("waiting for another process that fetches the same releases")
            fcntl.flock(file, fcntl.LOCK_EX)
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EBADF):
                raise
            has_lock = False
        yield has_lock


def _sweep(shelf: str, mine: str | None) -> None:
    """What killed processes have left. A lock may not reach other machines, so theirs get a day."""
    for each in Path(shelf).glob(f"{cache.UNFINISHED}*"):
        with contextlib.suppress(FileNotFoundError):  # its owner has just finished
            if (mine and each.name.startswith(mine)) or time.time() - each.stat().st_mtime > _DAY:
                shutil.rmtree(each, ignore_errors=True)


def _make(asked: asking.Asked, places: Sequence[str], folder: Path, scratch: str) -> dict[str, Any]:
    reading, here = asked.reading, installed.distributions(places)
    runner = programs.Programs(scratch, [*reading.folders, os.curdir])
    settings = indexes.Settings(reading, runner)
    resolver = uv.Uv(runner, settings)
    dating = Dating(asked, here, resolver, history.History(runner, settings.secrets))
    fetcher = Fetcher(resolver, scratch)
    also = [name for name in kinds.LIBRARIES if name in here]
    while True:
        lock = fetcher.lock = dating.lock(also)
        if lock.unread:
            listed = some(each.name or each.source for each in lock.unread)
            raise UseError(f"only its own build code could install {listed}. Build a wheel of it, and name that")
        choice = Choice(asked, lock, here, resolver, fetcher, also)
        compiled = [name for name, each in choice.fetched.items() if each.stays]
        # An installed package that no longer fits goes back too. A name that hfpatch does not know may be private.
        broken = {it.name for it, _ in choice.unmet() if it.name not in (*choice.fetched, *also, *resolver.provided)}
        if not compiled and not broken & distributions():
            break
        also += sorted(broken & distributions())
        for name in compiled:
            dating.leave_out(name)
            resolver.forget()

    notes = [*dating.notes, *_notes(asked, lock, dating, choice, resolver)]
    packages = folder / entering.PACKAGES
    if choice.taken:
        uv.progress(f"installing {len(choice.taken)} packages into {cache.root()}")
        fetcher.install(choice.taken, str(packages))
    finishing.refuse_incomplete(packages)
    if lost := choice.taken.keys() - installed.distributions([str(packages)]).keys():
        raise UseError(f"{some(sorted(lost))} could not be written to {packages}")
    finishing.tidy(packages)
    finishing.mend(packages, choice.moved)
    finishing.add_programs(folder, [*choice.fetched.values(), *(here[it] for it in resolver.provided if it in here)])
    own = {os.path.realpath(each): "" for each in reading.folders if os.path.isfile(os.path.join(each, "setup.py"))}
    own.update({**reading.projects, **{os.path.realpath(pin.path): pin.name for pin in lock.folders}})
    roots = finishing.add_folders(packages, own)
    text = "".join(f"{each}\n" for each in (entering.environment(), *roots))
    (folder / entering.PLACES).write_text(text, encoding="utf-8", errors="surrogateescape")
    for note in notes:
        print(f"hfpatch: {note}", file=sys.stderr)

    releases = {name: each.version for name, each in installed.distributions([str(packages)]).items()}
    in_use = {**{name: each.version for name, each in choice.in_use.items()}, **releases}
    first = [*(pin.name for pin in asked.typed), *(name for name in kinds.LIBRARIES if name in releases), *releases]
    sys.path[:0] = [str(packages), *roots]
    return {
        "day": str(lock.request.day),
        "releases": releases,
        "named": {name: in_use[name] for name in list(dict.fromkeys(first))[: max(_MOST_NAMED, len(asked.typed))]},
        "torch": resolver.provided["torch"],
        "notes": notes,
        "modules": [*finishing.modules(packages), *(name.replace("-", "_") for name in own.values() if name)],
        "entrances": [entering.PLACES, *(str(it.relative_to(folder)) for it in packages.glob("*/__init__.py"))],
        "open_vulnerabilities": vulnerabilities.count_open(),
    }


def _notes(asked: asking.Asked, lock: Lock, dating: Dating, choice: Choice, resolver: uv.Uv) -> list[str]:
    """Raises for a library that needs a later torch."""
    in_use, provided = choice.in_use, resolver.provided
    why = lock.why_this_day.replace("the day that --date gives", dating.why).replace("--date", "a date too")
    notes = [f"The day is {lock.request.day}, {why}."]
    if asked.is_project:
        notes += [each for each in lock.notes if not each.startswith("pip will build") and "whose build" not in each]
        notes += [f"{pin.name} is taken from {os.path.abspath(pin.path)}." for pin in lock.folders if pin.name]
    for name, who in choice.lacking.items():
        pin, error = resolver.unbuilt[name]
        notes.append(f"Left out {pin}, which {who} asks for, since it cannot be built here: {excerpt(error, 200)}")
    moved: dict[str, list[str]] = {}
    for name, reason in choice.moved.items():
        if name in in_use and (asked.is_project or name in choice.taken):
            moved.setdefault(reason, []).append(f"{name} {in_use[name].version}")
    notes += [f"Taken since {reason}: {', '.join(names)}." for reason, names in moved.items()]
    kept = [it for it in dating.given_way if provided[it.name] and not installed.meets(provided[it.name], it.specifier)]
    if kept:
        notes.append(f"What is built on torch stays as it is installed, in place of {some(map(str, kept))}.")
    absent = [pin.name for pin in dating.given_way if not provided[pin.name]]
    if absent := [name for name in (*absent, *choice.absent) if name != "hfpatch" and not kinds.is_part_of_torch(name)]:
        notes.append(f"Not installed, and never fetched, since they must fit your torch: {some(absent)}.")
    for asker, need in choice.unmet():
        problem = f"{asker.name} {asker.version} asks for {need.name}{need.specifier}, and gets "
        problem += in_use[need.name].version
        if asker.name in kinds.LIBRARIES and need.name == "torch" and _is_too_old(provided["torch"], need.specifier):
            raise UseError(f"{problem}. torch is never replaced, so name an earlier release or day")
        if not {need.name, asker.name} & choice.moved.keys() & choice.taken.keys():  # else it has been said
            notes.append(f"{problem}.")
    return [printable(each) for each in dict.fromkeys(notes)]


def _is_too_old(version: str, specifier: SpecifierSet) -> bool:
    """A build of NVIDIA's, such as 2.4.0a0, counts as that release."""
    return any(each.operator[0] == ">" and not each.contains(Version(version).base_version) for each in specifier)
