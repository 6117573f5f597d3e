"""What a README or a notebook tells people to install, and a script's inline metadata."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

from hfpatch.catalog.matrix import load_matrix
from hfpatch.project import model, notebook
from hfpatch.project.formats import commands, lines
from hfpatch.project.model import Reading
from hfpatch.project.user_text import InputError, excerpt, some

_FENCE = re.compile(r"[\s>]*(```|~~~)[^`]*$")
_PROMPT = re.compile(r"[\s>*-]*(?:\(\S+\) )?(?:[$!%] ?)?")
_COMMAND = re.compile(r"(?:sudo |uv |python[\d.]* -m )?(?:pip[\d.]*|conda|mamba|micromamba|cd|git) ")
_OF_THE_PROJECT = re.compile(r"""\s(?:-[qU]*r|--requirement)[ =]|\s["']?\.(?![\w.])""")
_NOT_FOR_EVERYBODY = re.compile(
    r"(?:[^a-z]|^)(dev|tests?|docs?|lint|quality|npu|amd|rocm|xpu|tpu|ascend|mac(os)?|apple|win(dows)?)(?![a-z])"
)
# Which build of torch suits a machine is no part of the project.
_TORCH_BUILDS = re.compile(
    r"(?:--(?:extra-)?index-url|--find-links|-[if])[ =]https://download\.pytorch\.org\S*"
    r"|(?<=\d)\+(?:cu\d+|cpu|rocm[\d.]+)(?=[\s\"'`])"
)
_INLINE = re.compile(r"^# /// script[ \t]*\n((?:#(?: .*)?\n)*?)# ///[ \t]*$", re.MULTILINE)


class _Block(NamedTuple):
    rows: list[tuple[int, str]]
    section: int
    is_in_a_sentence: bool

    @property
    def installs(self) -> str:
        return " ".join(line[found.start() :] for _, line in self.rows if (found := commands.INSTALL.search(line)))

    def names(self, packages: list[str]) -> bool:
        return not set(packages).isdisjoint(map(model.name_of, re.findall(r"[\w-]+", self.installs)))


def read_readme(text: str, file: str, reading: Reading, include: lines.Include) -> None:
    """It also has commands for other machines and for optional parts. Those count as optional."""
    matrix, every = load_matrix(), list(_blocks(_TORCH_BUILDS.sub("", text)))
    blocks = [each for each in every if each.installs]
    own = [it for it in blocks if _OF_THE_PROJECT.search(it.installs) and not _NOT_FOR_EVERYBODY.search(it.installs)]
    apart = [each for each in blocks if not each.is_in_a_sentence]
    first = next(iter(own or [it for it in (*apart, *blocks) if it.names(matrix.patched)] or apart), None)
    beside = [it for it in apart if first and it.section == first.section]
    beside = [it for it in beside if not own or it.names([*matrix.libraries, "python"])]
    taken = {id(each) for each in (*own, *beside, first)}
    clone = re.search(r"git clone \S*?/([\w.-]+?)(?:\.git)?/?\s", text)
    shell = commands.Shell(file, reading, include, own_name=clone[1] if clone else "")
    left = Reading()
    # The first instructions run last, so that their pins hold.
    for block in sorted(every, key=lambda each: bool(first) and each.section == getattr(first, "section", 0)):
        is_taken = id(block) in taken or not block.installs
        runner = shell if is_taken else commands.Shell(file, left, lambda *included: None)
        runner.folder = ""
        for row in block.rows:
            try:
                runner.run([row])
            except InputError as error:
                if is_taken:
                    reading.unread(f"Not read: {error}")
    shell.finish()
    reading.optional.update(each.name for each in left.pins)
    if places := [f"{file}:{each.rows[0][0]}" for each in blocks if id(each) not in taken]:
        reading.notes.append(f"Not judged, since they may be optional: the commands at {some(places, 3)}.")


def _blocks(text: str) -> Iterator[_Block]:
    """Of Markdown or reStructuredText: fenced code, commands on lines of their own, and code in a sentence."""
    section, start, is_fenced = 0, 0, False
    held: list[str] = []
    for number, line in enumerate([*text.split("\n"), "```"], 1):
        bare = _PROMPT.sub("", line, count=1) if not held or not held[-1].endswith("\\") else line
        is_fence = bool(_FENCE.match(line))
        if not is_fence and (is_fenced or _COMMAND.match(bare) or (held and held[-1].endswith("\\"))):
            start, held = start if held else number, held or []
            held.append(bare)
            continue
        if held:
            yield _Block(list(commands.rows_of("\n".join(held), start)), section, False)
        held, is_fenced = [], is_fenced != is_fence
        section += bool(re.match(r"##? |={4}|-{4}", line))
        for code in re.findall(r"`([^`]+)`|<code>([^<]+)</code>", line):
            if _COMMAND.match(command := "".join(code).lstrip("$!% ")):
                yield _Block(list(commands.rows_of(command, number)), section, True)


def read_notebook(text: str, file: str, reading: Reading, include: lines.Include) -> None:
    """The numbers in its places are those of cells."""
    try:
        cells = list(notebook.cells(text))
    except (ValueError, RecursionError) as error:
        raise InputError(file, f"not a valid notebook: {excerpt(str(error))}") from None
    shell = commands.Shell(file, reading, include)
    for number, cell in cells:
        shell.run((number, line) for _, line in commands.rows_of(notebook.commands_of(cell), 1))
    shell.finish()
    reading.on_top_of = f"the machine that {file} was written on"


def inline_metadata(text: str) -> str:
    """As a pyproject.toml, with each line where it was. Nothing, if the script has none."""
    found = _INLINE.match(text, f"\n{text}".find("\n# /// script"))
    if not found:
        return ""
    return "\n" * text.count("\n", 0, found.start()) + "[project]\n" + re.sub(r"(?m)^# ?", "", found[1])
