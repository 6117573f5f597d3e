"""What git knows: the day of the last commit to the requirements, and where a branch stood on a day."""

from __future__ import annotations

import datetime
import os
import subprocess
from typing import NamedTuple, Sequence

from hfpatch.cli._text import InputError, excerpt


class Commit(NamedTuple):
    day: datetime.date
    file: str
    is_cut_off: bool  # a shallow clone begins here, so the file may be much older


def last_commit(files: Sequence[str], notes: list[str]) -> Commit | None:
    """The latest to any of them."""
    commits = (_last_commit_to(file, notes) for file in files if os.path.isfile(file))
    return max(filter(None, commits), default=None, key=lambda each: (not each.is_cut_off, each.day))


def _last_commit_to(file: str, notes: list[str]) -> Commit | None:
    folder, name = os.path.split(os.path.realpath(file))
    done = _git(folder, "rev-list", "-1", "--timestamp", "--parents", "--ignore-missing", "HEAD", "--", name)
    if done.returncode and "not a git repository" not in done.stderr:
        notes.append(f"The history of {file} cannot be read: {_reason(done)}")
    if done.returncode or not done.stdout.strip():
        return None
    seconds, _, *parents = done.stdout.split()
    is_cut_off = not parents and _git(folder, "rev-parse", "--is-shallow-repository").stdout.strip() == "true"
    return Commit(datetime.datetime.fromtimestamp(int(seconds), datetime.timezone.utc).date(), file, is_cut_off)


def commit_on(day: datetime.date, address: str, branch: str, folder: str, where: str) -> str:
    """Where a branch of a repository stood at the end of a day. Nothing, if `branch` is a tag or a commit."""
    done = _git(os.curdir, "clone", "--quiet", "--bare", "--filter=tree:0", "--", os.path.expandvars(address), folder)
    if done.returncode:
        raise InputError(where, f"the repository cannot be read: {_reason(done)}")
    name = f"refs/heads/{branch}" if branch else "HEAD"
    line = ("rev-list", "--first-parent", "--ignore-missing")
    until_then = _git(folder, *line, "-1", f"--before={day}T23:59:59Z", name, "--").stdout.split()
    return [*until_then, *_git(folder, *line, "--reverse", name, "--").stdout.split(), ""][0]


def _git(folder: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = ["git", "-C", folder, "--literal-pathspecs", *arguments]
    variables = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        return subprocess.run(
            command, env={**variables, "LC_ALL": "C"}, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        return subprocess.CompletedProcess(command, 1, "", f"git cannot be run: {error.strerror}")


def _reason(done: subprocess.CompletedProcess[str]) -> str:
    return excerpt(done.stderr.strip().partition("\n")[0], 200)
