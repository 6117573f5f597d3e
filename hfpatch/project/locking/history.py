"""What git knows: the day of the last commit to the requirements, and where a branch stood on a day."""

from __future__ import annotations

import datetime
import os
import subprocess
import tempfile
from typing import NamedTuple, Sequence

from hfpatch.project.locking.programs import Programs
from hfpatch.project.secrets import Secrets
from hfpatch.project.user_text import InputError, excerpt


class Commit(NamedTuple):
    day: datetime.date
    file: str
    is_cut_off: bool  # a shallow clone begins here, so the file may be much older


class History:
    def __init__(self, programs: Programs, secrets: Secrets) -> None:
        self._programs, self._secrets = programs, secrets

    def last_commit(self, files: Sequence[str], notes: list[str]) -> Commit | None:
        """The latest that changed any of them. To move a file does not change it."""
        commits = (self._last_commit_to(file, notes) for file in files if os.path.isfile(file))
        return max(filter(None, commits), default=None, key=lambda each: (not each.is_cut_off, each.day))

    def _last_commit_to(self, file: str, notes: list[str]) -> Commit | None:
        folder, name = os.path.split(os.path.realpath(file))
        done = self._read(folder, "rev-parse", "--show-cdup", "--show-prefix", "--is-shallow-repository")
        if not done.returncode:
            up, prefix, is_shallow = ["", "", *done.stdout.splitlines()][-3:]
            folder, path, start = os.path.join(folder, up), prefix + name, "HEAD"
            last = ("rev-list", "-1", "--timestamp", "--ignore-missing")
            while (done := self._read(folder, *last, start, "--", path)).stdout:
                seconds, commit = done.stdout.split()
                moves = self._read(
                    folder, "diff-tree", "-r", "-z", "-M100%", "--diff-filter=R", "--name-status", commit
                )
                fields = moves.stdout.split("\0")
                earlier = dict(zip(fields[3::3], fields[2::3])).get(path)
                if not earlier:
                    day = datetime.datetime.fromtimestamp(int(seconds), datetime.timezone.utc).date()
                    is_first = self._read(folder, "rev-parse", "--verify", f"{commit}^").returncode != 0
                    return Commit(day, file, is_first and is_shallow == "true")
                path, start = earlier, f"{commit}^"
        if done.returncode and "not a git repository" not in done.stderr:
            notes.append(f"The history of {file} cannot be read: {self._reason(done)}")
        return None

    def commit_on(self, day: datetime.date, address: str, branch: str, where: str) -> str:
        """Where a branch of a repository stood at the end of a day. Nothing, if `branch` is a tag or a commit."""
        folder, expanded = tempfile.mkdtemp(dir=self._programs.scratch), self._secrets.expanded
        command = ["git", "clone", "--quiet", "--bare", "--filter=tree:0", "--", expanded(address), folder]
        # Its prompt for a password would show the token.
        done = self._programs.run(command, {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1"})
        if done.returncode:
            raise InputError(where, f"the repository cannot be read: {self._reason(done)}")
        name = f"refs/heads/{expanded(branch)}" if branch else "HEAD"
        line = ("rev-list", "--first-parent", "--ignore-missing")
        until_then = self._read(folder, *line, "-1", f"--before={day}T23:59:59Z", name, "--").stdout.split()
        return [*until_then, *self._read(folder, *line, "--reverse", name, "--").stdout.split(), ""][0]

    def _read(self, folder: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        """A repository's settings can name programs: one that watches its files, and those that fetch what it lacks."""
        command = ["git", "-C", folder, "-c", "core.fsmonitor=", "--literal-pathspecs", *arguments]
        return self._programs.run(command, {"LC_ALL": "C", "GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"})

    def _reason(self, done: subprocess.CompletedProcess[str]) -> str:
        return excerpt(self._secrets.in_message(done.stderr.strip().partition("\n")[0]), 200)
