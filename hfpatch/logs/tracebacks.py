"""Finds the exceptions in a log, each with its frames, and the versions that the log names."""

from __future__ import annotations

import re
from collections import deque
from typing import Iterable, Iterator, NamedTuple

_MOST_RANKS, _MOST_FRAMES, _MOST_VERSIONS, _MESSAGE_LINES = 256, 400, 8, 12

_RANK = re.compile(r"\[(?:rank|default|gpu) ?\d+\]|<stderr>|\bpid=\d+|^ *\d+: ", re.IGNORECASE)
_START = "Traceback (most recent call last)"
# Python's, IPython's since and before 8, Colab's, rich's and pytest's.
_FRAME = re.compile(r"""\.py(?:\\?", line \d+,|:\d+[,:]?|\]\([^)]{0,200}\))? in ([\w.<>]+)""")
_FILE_NAME = re.compile(r"\w+$")
_EXCEPTION = re.compile(r"(?:Error|Exception): ")
_BOX = "\u2502"
_CODE_IN_A_BOX = re.compile(r"[\s\u2771\u2502>]*(\d+( |$)|$|[\u256d\u2570])")
_PACKAGES = r"accelerate|transformers|peft|bitsandbytes|(?:py)?torch|huggingface[-_]hub"
_VERSION = re.compile(
    rf"(?<![\w.-])({_PACKAGES})`?(?:\.__version__| version(?: \(\w+\?\))?)?"
    r"(?:==|-|[:=]? {1,40}|=)v?(\d+\.\d+\.\d+(?:\.dev\d+)?)"
)


class Raised(NamedTuple):
    message: str  # from the exception's name on, with the lines that follow
    frames: frozenset[str]  # each as file.py:function


class _Rank:
    """One process's lines, which a launcher mixes with the others'."""

    def __init__(self) -> None:
        self._frames: deque[str] = deque(maxlen=_MOST_FRAMES)
        self._boxed = ""
        self._message: list[str] = []
        self._prefix = 0

    @property
    def idle(self) -> bool:
        return not (self._message or self._boxed)

    def feed(self, line: str) -> Iterator[Raised]:
        if _START in line:
            yield from self.finish()
            self._frames.clear()
            return
        if _BOX in line and line.count(_BOX) > 1:
            inside = line[line.index(_BOX) + 1 : line.rindex(_BOX)]
            # rich wraps a long path over several lines of its box.
            if _CODE_IN_A_BOX.match(inside):
                self._add_frames(re.sub(r"(\.py:\d+) ?in ?", r"\1 in ", self._boxed))
                self._boxed = ""
            else:
                self._boxed = (self._boxed + inside.strip())[-1000:]
            return
        self._add_frames(re.sub(r"(\.py:\d+) ?in ?", r"\1 in ", self._boxed) if self._boxed else "")
        self._boxed = ""
        if self._message and (len(self._message) >= _MESSAGE_LINES or (".py" in line and _FRAME.search(line))):
            yield from self.finish()
        self._add_frames(line)
        if self._message:
            self._message.append(line[self._prefix :] if len(line) > self._prefix else line)
        elif match := _EXCEPTION.search(line):
            name = re.search(r"[\w.]*$", line[max(0, match.start() - 80) : match.start()])
            self._prefix = match.start() - len(name[0] if name else "")
            self._message.append(line[self._prefix :])

    def finish(self) -> Iterator[Raised]:
        if self._message:
            yield Raised("\n".join(self._message), frozenset(self._frames))
            self._message = []
            self._frames.clear()

    def _add_frames(self, line: str) -> None:
        for match in _FRAME.finditer(line) if ".py" in line else ():
            if name := _FILE_NAME.search(line[max(0, match.start() - 60) : match.start()]):
                self._frames.append(f"{name[0]}.py:{match[1].rpartition('.')[2]}")


class Log:
    def __init__(self) -> None:
        self.versions: dict[str, list[str]] = {}  # several, where a log shows an upgrade

    def exceptions(self, lines: Iterable[str]) -> Iterator[Raised]:
        ranks: dict[str, _Rank] = {}
        busy = False
        for line in lines:
            lower = line.lower()
            if (
                "torch" in lower
                or "accelerate" in lower
                or "transformers" in lower
                or "peft" in lower
                or "hub" in lower
                or "bitsand" in lower
            ):
                self._note_versions(lower)
            if not (busy or ".py" in line or "Error" in line or "Exception" in line or _START in line or _BOX in line):
                continue
            prefix = _RANK.search(line[:200])
            name = prefix[0] if prefix else ""
            if name not in ranks and len(ranks) >= _MOST_RANKS:
                yield from ranks.pop(next(iter(ranks))).finish()
            rank = ranks.get(name) or ranks.setdefault(name, _Rank())
            yield from rank.feed(line)
            busy = not rank.idle or (busy and not all(each.idle for each in ranks.values()))
        for rank in ranks.values():
            yield from rank.finish()

    def _note_versions(self, line: str) -> None:
        for name, version in _VERSION.findall(line):
            seen = self.versions.setdefault(name.replace("pytorch", "torch").replace("_", "-"), [])
            if version not in seen and len(version) < 30:
                seen[:] = [*seen, version][-_MOST_VERSIONS:]
