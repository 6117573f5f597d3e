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
from hfpatch.catalog.removed import LIBRARIES
from hfpatch.cli._output import CommandError
from hfpatch.cli.check import bugs, verdict, ways
from hfpatch.project import old_code, resolve
from hfpatch.project.code import Code, last_word
from hfpatch.project.locking.locking import Lock
from hfpatch.project.locking.uv import OWN_NAME, Uv
from hfpatch.project.locking.wanted import line, some
from hfpatch.project.model import Pin, Reading
from hfpatch.project.secrets import PLACEHOLDER
from hfpatch.project.user_text import printable

_OWN_FILES = re.compile(rf"(?:-c constraints|--override overrides|{OWN_NAME} \(pyproject\.toml\)),? ?")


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
    return ["# Written by hfpatch lock.", "#", *(f"# {row}" for text in texts for row in wrapper.wrap(text))]


def body(resolver: Uv, lock: Lock, reading: Reading) -> list[str]:
    """Only the index options of the project's own files are repeated: the user's may hold a token."""
    secrets = resolver.settings.secrets
    # pip asks for a hash of everything once it has seen one.
    can_hash = not (lock.folders or lock.unread or any("git+" in each for each in lock.request.requirements))
    resolved = resolver.as_text(lock.request, reading.hashed and can_hash)

    def written(url: str) -> str:
        shown = secrets.as_written(url)
        if secrets.shows_part_of_one(shown):
            raise CommandError("a URL of the lock would show a part of a variable. Keep only the token in the variable")
        return shown

    def placed(pin: re.Match[str]) -> str:
        """pip cannot keep a package to one index, so it gets the file."""
        is_bound = pin[1] in resolver.bound and not resolver.settings.no_index
        return f"{pin[1]} @ {lock.packages[pin[1]].url}" if is_bound else pin[0]

    pins = [re.sub(r",?\s*(# via)?\s*$", "", _OWN_FILES.sub("", each)) for each in resolved.splitlines()]
    pins = [each for each in pins if each and not each.startswith(("#", "-i", "-f", "--index", "--extra", "--find"))]
    pins = [re.sub(r"^([\w-]+)==\S+", placed, each) for each in pins] + list(dict.fromkeys(map(line, lock.unread)))
    pins = [re.sub(r"\S+://\S+", lambda it: written(it[0]), each) for each in pins]
    options = [f"{each.option} {_place(each.url)}".strip() for each in dict.fromkeys(reading.index_options)]
    lines = [*options, *pins, *dict.fromkeys(f"-e {_place(os.path.abspath(each.path))}" for each in lock.folders)]

    notes = lock.notes
    for index in dict.fromkeys(resolver.bound.values()):
        names = [f"{name} {it.version}" for name, it in lock.packages.items() if resolver.bound.get(name) == index]
        notes += [f"Only from {_place(index.url)}: {some(names)}."] * bool(names)
    if reading.hashed and not can_hash:
        notes.append("It has no hashes, since pip refuses them beside a folder or a repository.")
    if secrets.has_literal_ones:
        notes.append("The credentials in the project's URLs are left out. Give them to pip in ~/.netrc.")
    if variables := PLACEHOLDER.findall(" ".join(lines)):
        notes.append(f"Set these variables before you install: {some(variables)}.")
    return lines


def _place(url: str) -> str:
    if not os.path.isabs(url):
        return printable(url)
    path = os.path.relpath(url).replace(os.sep, "/")
    is_plain = path.isascii() and shlex.quote(path) == path
    return (path if path.startswith(".") else f"./{path}") if is_plain else Path(url).resolve().as_uri()


def _for_lock(note: str) -> str:
    return note.replace("Not judged", "Not read").replace("judged", "locked")


def _verdict(lock: Lock, reading: Reading, project: Code) -> list[str]:
    matrix, known = load_matrix(), resolved_packages()
    pins = [Pin(name, SpecifierSet(), "", source="a folder") for name in lock.request.excluded]
    for name, (version, *_) in lock.packages.items():
        pins.append(Pin(name, SpecifierSet(version and f"=={version}"), "", source="" if version else "a URL"))
    stack = resolve.install([pin for pin in pins if pin.name in known], lock.request.python, complete=True)
    sought = verdict.sought(stack)
    words = [*LIBRARIES, *(last_word(each) for names in sought.values() for each in names)]
    uses = list({each.name: each for each in reversed([*project.uses(words, verdict.MOST_BYTES)])}.values())[::-1]
    used, names = verdict.used_by(uses, sought), "\n".join(each.name for each in uses)
    gone = [each for each in old_code.find(stack, uses, project) if each.is_gone]
    obstacles = verdict.obstacles(stack, uses or None, gone)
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
        if entry.kind == "crash" and entry.id not in blocking and (not uses or bugs.can_meet(entry, names))
        if entry.mismatch or not set(lock.newest).isdisjoint(entry.packages)
    ]
    opt_ins = [each.enable for each in obstacles if each.enable]
    named = {each.id for each in obstacles}
    return [
        *(f"Warning: {each.text}" for each in obstacles if not each.patched),
        *(f"Warning: {it.readme.summary} ({it.id})" for it in present if it.pin and it.id not in named),
        *([f"It starts only with these patches: {', '.join(blocking)}."] if blocking else []),
        *([f"Parts of it may need these patches: {', '.join(for_the_mix)}."] if for_the_mix else []),
        f"Run it with: {ways.run_command(opt_ins, old_code.own_time(gone, reading).written_for)}",
    ]
