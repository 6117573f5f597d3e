"""The requirements file that `hfpatch lock` prints, and its header."""

from __future__ import annotations

import os
import re
import shlex
import textwrap
from pathlib import Path

from packaging.specifiers import SpecifierSet

from hfpatch.catalog import gate
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.releases import resolved_packages
from hfpatch.cli._text import printable
from hfpatch.cli.check import old_code, report, resolve, verdict
from hfpatch.cli.check.code import Code
from hfpatch.cli.check.model import Pin, Reading
from hfpatch.cli.lock.locking import Lock

_OWN_FILES = re.compile(r"(?:-c|--override) \S*hfpatch-\S+[/\\](?:constraints|overrides),? ?")


def header(lock: Lock, reading: Reading, project: Code) -> list[str]:
    """Lines of comments."""
    day, python = lock.request.day, lock.request.python
    paragraphs = [
        f"Day: {day}, {lock.why_this_day}.",
        f"Python: {python}. Install with: python{python} -m pip install -r THIS_FILE",
        f"From: {', '.join(reading.files)}",
        *([f"As of today: {', '.join(lock.newest)}, with what is needed for that."] if lock.newest else []),
        *lock.notes,
        *(_for_lock(note) for note in (*reading.notes, *project.notes)),
        *_verdict(lock, reading, project),
    ]
    wrapper = textwrap.TextWrapper(116, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    # In ASCII, because pip reads the file in the machine's own encoding.
    texts = (printable(each).encode("ascii", "backslashreplace").decode() for each in dict.fromkeys(paragraphs))
    return ["# Written by hfpatch lock.", "#", *(f"# {line}" for text in texts for line in wrapper.wrap(text))]


def render(header_lines: list[str], resolved: str, lock: Lock, reading: Reading) -> str:
    """Only the index options of the project's own files are repeated: the user's may hold a token."""
    options = [f"{option} {value}" for option, value in dict.fromkeys(reading.index_options)]
    pins = [re.sub(r",?\s*(# via)?\s*$", "", _OWN_FILES.sub("", each)) for each in resolved.splitlines()]
    pins = [each for each in pins if each and not each.startswith(("#", "-i", "-f", "--index", "--extra", "--find"))]
    return "\n".join([*header_lines, "", *options, *pins, *dict.fromkeys(map(_folder, lock.folders)), ""])


def _folder(pin: Pin) -> str:
    path = os.path.relpath(pin.path).replace(os.sep, "/")
    is_plain = path.isascii() and shlex.quote(path) == path
    return "-e " + ((path if path.startswith(".") else f"./{path}") if is_plain else Path(pin.path).resolve().as_uri())


def _for_lock(note: str) -> str:
    return note.replace("Not judged", "Not read").replace("judged", "locked")


def _verdict(lock: Lock, reading: Reading, project: Code) -> list[str]:
    matrix, known = load_matrix(), resolved_packages()
    pins = [Pin(name, SpecifierSet(), "", source="a folder") for name in lock.request.excluded]
    for name, (version, *_) in lock.packages.items():
        pins.append(Pin(name, SpecifierSet(version and f"=={version}"), "", source="" if version else "a URL"))
    stack = resolve.install([pin for pin in pins if pin.name in known], lock.request.python, complete=True)
    used = verdict.used_by_the_code(stack, project)
    gone = [each for each in old_code.find(stack, project, verdict.MOST_BYTES) if each.is_gone]
    obstacles = verdict.obstacles(stack, [], used, gone)
    present = [
        entry
        for entry in (*matrix.patches, *matrix.advisories)
        if (entry.id in used or entry.id not in matrix.uses)
        and gate.affected(entry, stack.versions, matrix.oldest, explain=False).state == "waiting"
    ]
    blocking = list(dict.fromkeys(each.id for each in obstacles if each.patched))
    for_the_mix = [
        entry.id
        for entry in present
        if entry.kind == "crash" and entry.id not in blocking
        if entry.mismatch or not set(lock.newest).isdisjoint(entry.packages)
    ]
    opt_ins = [each.enable for each in obstacles if each.enable]
    named = {each.id for each in obstacles}
    return [
        *(f"Warning: {each.text}" for each in obstacles if not each.patched),
        *(f"Warning: {it.readme.summary} ({it.id})" for it in present if it.pin and it.id not in named),
        *([f"It starts only with these patches: {', '.join(blocking)}."] if blocking else []),
        *([f"Parts of it need these patches: {', '.join(for_the_mix)}."] if for_the_mix else []),
        f"Run it with: {report.run_command(opt_ins, old_code.written_for(gone, reading))}",
    ]
