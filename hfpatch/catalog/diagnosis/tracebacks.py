"""Finds the exceptions in a log, each with its frames, and the versions that the log names."""

from __future__ import annotations

import re
from collections import deque
from typing import Iterable, Iterator, NamedTuple

from hfpatch.catalog.index import JUDGED, MODULES

_MOST_RANKS, _MOST_FRAMES, _MOST_VERSIONS, _MESSAGE_LINES = 256, 400, 8, 12
_PASTED_LINES = 50  # at the start of a log, any line may be a message that was copied without its class

_RANK = re.compile(r"\[(?:rank|default|gpu) ?\d+\]|<stderr>|\bpid=\d+|^ *\d+: ", re.IGNORECASE)
_START = "Traceback (most recent call last)"
# Python's, IPython's since and before 8, Colab's, rich's and pytest's.
_FRAME = re.compile(r"""\.py(?:\\?", line \d+,|:\d+[,:]?|\]\([^)]{0,200}\))? in ([\w.<>]+)""")
_EXCEPTION = re.compile(r"(?:Error|Exception): ")
_BOX = "\u2502"
_CODE_IN_A_BOX = re.compile(r"[\s\u2771\u2502>]*(\d+( |$)|$|[\u256d\u2570])")
_PACKAGE_WORDS = tuple(name.partition("-")[0] for name in JUDGED)
_PACKAGES = "|".join(["pytorch", *(name.replace("-", "[-_]") for name in JUDGED)])
_FOLDERS = "|".join(dict.fromkeys([*MODULES, *(name.replace("-", "_") for name in JUDGED)]))
_LIBRARY_FILE = re.compile(rf"(?:^|[/\\\s\"])({_FOLDERS})(?:[/\\]+\w+){{0,5}}[/\\]+(\w+)$")
_VERSION = re.compile(
    rf"(?<![\w.-])({_PACKAGES})`?(?:\.__version__| version(?: \(\w+\?\))?)?"
    r"(?:==|-|[:=]? {1,40}|=)v?(\d+\.\d+\.\d+(?:\.dev\d+)?)"
)


class Raised(NamedTuple):
    message: str  # from the exception's name on, with the lines that follow
    frames: frozenset[str]  # those in the libraries and torch, in each spelling that a README may use
    packages: frozenset[str]  # that its frames lie in, with "" for other code


class _Rank:
    """One process's lines, which a launcher mixes with the others'."""

    def __init__(self) -> None:
        self._frames: deque[tuple[str, str]] = deque(maxlen=_MOST_FRAMES)
        self._boxed = ""
        self._message: list[str] = []
        self._prefix = 0
        self._lines_after_frame = 0  # how many more may hold the message

    @property
    def idle(self) -> bool:
        return not (self._message or self._boxed or self._lines_after_frame)

    def feed(self, line: str, is_pasted: bool) -> Iterator[Raised]:
        if _START in line:
            # DataParallel and data workers put the traceback of the cause inside their message.
            outer = list(self._frames) if f"Original {_START}" in line else []
            yield from self.finish()
            self._frames.clear()
            self._frames.extend(outer)
            return
        if _BOX in line and line.count(_BOX) > 1:
            inside = line[line.index(_BOX) + 1 : line.rindex(_BOX)]
            # rich wraps a long path over several lines of its box.
            if _CODE_IN_A_BOX.match(inside):
                self._end_boxed_frame()
            else:
                self._boxed = (self._boxed + inside.strip())[-1000:]
            return
        self._end_boxed_frame()
        match = _EXCEPTION.search(line)
        if self._message and (match or len(self._message) >= _MESSAGE_LINES or (".py" in line and _FRAME.search(line))):
            yield from self.finish()
        is_frame = self._add_frames(line)
        may_be_message = not is_frame and (is_pasted or self._lines_after_frame)
        self._lines_after_frame = 3 if is_frame else max(0, self._lines_after_frame - 1)
        if self._message:
            self._message.append(line[self._prefix :] if len(line) > self._prefix else line)
        elif match:
            name = re.search(r"[\w.]*$", line[max(0, match.start() - 80) : match.start()])
            self._prefix = match.start() - len(name[0] if name else "")
            self._message.append(line[self._prefix :])
        elif may_be_message and not (self._frames and line.startswith("    ")):  # that is a line of code
            yield self._raised(f"Error: {line.strip()}")

    def finish(self) -> Iterator[Raised]:
        if self._message:
            yield self._raised("\n".join(self._message))
            self._message = []
            self._frames.clear()

    def _raised(self, message: str) -> Raised:
        spelt = [(frame, f"{package}/", f"{package}/{frame}") for package, frame in self._frames if package]
        innermost = [f"last={each}" for each in spelt[-1]] if spelt and self._frames[-1][0] else []
        return Raised(message, frozenset(innermost).union(*spelt), frozenset(package for package, _ in self._frames))

    def _end_boxed_frame(self) -> None:
        if self._boxed:
            self._add_frames(re.sub(r"(\.py:\d+) ?in ?", r"\1 in ", self._boxed))
            self._boxed = ""

    def _add_frames(self, line: str) -> bool:
        matches = list(_FRAME.finditer(line)) if ".py" in line else []
        for match in matches:
            file = _LIBRARY_FILE.search(line[max(0, match.start() - 120) : match.start()])
            self._frames.append((file[1], f"{file[2]}.py:{match[1].rpartition('.')[2]}") if file else ("", ""))
        return bool(matches)


class Log:
    def __init__(self) -> None:
        self.versions: dict[str, list[str]] = {}  # several, where a log shows an upgrade

    def exceptions(self, lines: Iterable[str]) -> Iterator[Raised]:
        ranks: dict[str, _Rank] = {}
        busy: set[str] = set()
        for number, line in enumerate(lines):
            lower = line.lower()
            if any(map(lower.__contains__, _PACKAGE_WORDS)):  # many times faster than the search
                self._note_versions(lower)
            is_pasted = number < _PASTED_LINES
            if not (
                is_pasted
                or busy
                or ".py" in line
                or "Error" in line
                or "Exception" in line
                or _START in line
                or _BOX in line
            ):
                continue
            prefix = _RANK.search(line[:200])
            name = prefix[0] if prefix else ""
            if name not in ranks and len(ranks) >= _MOST_RANKS:
                oldest = next(iter(ranks))
                busy.discard(oldest)
                yield from ranks.pop(oldest).finish()
            rank = ranks.get(name) or ranks.setdefault(name, _Rank())
            yield from rank.feed(line, is_pasted)
            (busy.discard if rank.idle else busy.add)(name)
        for rank in ranks.values():
            yield from rank.finish()

    def _note_versions(self, line: str) -> None:
        for name, version in _VERSION.findall(line):
            seen = self.versions.setdefault(name.replace("pytorch", "torch").replace("_", "-"), [])
            if version not in seen and len(version) < 30:
                seen[:] = [*seen, version][-_MOST_VERSIONS:]
