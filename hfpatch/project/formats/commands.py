"""The `pip install` commands of a Dockerfile, a shell script, a README or a notebook."""

from __future__ import annotations

import contextlib
import json
import os
import posixpath
import re
import shlex
from typing import Iterable, Iterator

from hfpatch.project import model
from hfpatch.project.formats import lines
from hfpatch.project.model import EXTRA, LINKS, MAIN, NO_INDEX, PRE, Index, Reading
from hfpatch.project.secrets import SECRET_NAME, looks_like_a_token
from hfpatch.project.user_text import InputError, excerpt

INSTALL = re.compile(
    r"\b(pip[\d.]*|conda|mamba|micromamba)(?:\.exe)?\"?\s+(?:-\S+\s+){0,9}(install|create|uninstall)\s"
)
_ONE_COMMAND = re.compile(r"""(\|\|)?((?:"[^"]*"|'[^']*'|\$\([^)]{0,500}\)|[^;&|])+)""")
_BEFORE_A_COMMAND = re.compile(r"(?:[\s({]|(?:RUN|run|ONBUILD|then|do|else|if|sudo|time)\s|--\S+\s)*")
_ONLY_SAYS = re.compile(r"(?:echo|printf|alias|cat|sed|grep|CMD|ENTRYPOINT|LABEL|HEALTHCHECK|ENV|ARG)\s", re.IGNORECASE)
_IN_A_SHELL = re.compile(r"""(?:\b(?:ba|z)?sh\s+(?:-\S+\s+){0,5}-\w*c|^eval)\s+(["'])(.*)\1""")
_HERE_DOCUMENT = re.compile(r"""\b(?:cat|tee|python[\d.]*|COPY)\s[^<]{0,300}<<-?\s*["']?(\w+)""")
_SETS = re.compile(r"(?:ARG|ENV|export)\s|\w+=", re.IGNORECASE)
_SETTING = re.compile(r"""(?:^(?:ENV|env)\s+(\w+)\s+|(?<!\S)(\w+)=)("[^"]*"|'[^']*'|[^\s"';]*)""")
_PIP_CONFIG = re.compile(r"""pip[\d.]* config (?:--\w+ )?set (?:--\w+ )?\w+\.([\w-]+) ["']?([^\s"';]+)""")
_INDEX_SETTINGS = {
    **dict.fromkeys(("INDEX_URL", "DEFAULT_INDEX"), MAIN),
    **dict.fromkeys(("EXTRA_INDEX_URL", "INDEX"), EXTRA),
    "FIND_LINKS": LINKS,
    "NO_INDEX": NO_INDEX,
}
_NO_SECRET = re.compile(r"VERSION|COMMIT|SHA|REF|BRANCH|TAG", re.IGNORECASE)
_STAGE = re.compile(r"FROM\s+(?:--\S+\s+)?(\S+)(?:\s+AS\s+(\S+))?$", re.IGNORECASE)
_IMAGE = re.compile(r"(?:\S*/)?(python|pytorch/pytorch):(\d+\.\d+(?:\.\d+)?)", re.IGNORECASE)
_BARE_IMAGE = re.compile(r"(?:\S*/)?(python|ubuntu|debian|cuda|miniconda3?|miniforge3|micromamba)\b", re.IGNORECASE)
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?-([^}]{0,2000}))?\}|(\w+))")
_COMMENTS_IN_A_COMMAND = re.compile(r"\\[ \t]*\n(?:[ \t]*#.*\n|[ \t]*\n(?=[ \t]))+")
_FOR_THE_READER = re.compile(r"-[rceif]|--(requirement|constraint|editable|(extra-)?index-url|find-links|trusted-host)")
_AS_PIP_SAYS = {"--default-index": MAIN, "--index": EXTRA, "--requirements": "-r", "--constraints": "-c"}
_WITH_A_VALUE = re.compile(
    r"-[yq]*[tpnCPb]|--(target|prefix|root|python(-version|-platform)?|name|channel|(default-)?timeout|(resume-)?retries"
    r"|cache-dir|(no|only)-binary|progress-bar|proxy|(client-)?cert|config-(settings?|file)|(global|install|build)-option"
    r"|root-user-action|use-\w+|\w+-strategy|link-mode|prerelease|resolution|torch-backend|extra|group|overrides?|color"
    r"|exclude-newer|[\w-]+-package|keyring-provider|platform|abi|implementation|src|log|exists-action|report|project"
    r"|build-constraints?|allow-insecure-host|directory|uploaded-prior-to|solver|file)"
)


def read(text: str, file: str, reading: Reading, include: lines.Include) -> None:
    shell = Shell(file, reading, include)
    shell.run(_of_the_last_stage(list(rows_of(text, 1))))
    shell.finish()


def rows_of(text: str, first_line: int) -> Iterator[tuple[int, str]]:
    end = ""
    text = _COMMENTS_IN_A_COMMAND.sub(lambda it: "\\\n" * it[0].count("\n"), text)
    for number, line in lines.logical_lines(text, first_line):
        if end:
            end = "" if line == end else end
        else:
            end = found[1] if "<<" in line and (found := _HERE_DOCUMENT.search(line)) else ""
            yield number, line


def _of_the_last_stage(rows: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """With the stages that it builds on or copies from."""
    starts = [at for at, (_, line) in enumerate(rows) if _STAGE.match(line)]
    kept = []
    needed: set[str] = set()
    for count, (start, end) in reversed(list(enumerate(zip(starts, [*starts[1:], len(rows)])))):
        base, name = _STAGE.findall(rows[start][1].lower())[0]
        if end == len(rows) or needed & {name, str(count)} or any("$" in each for each in needed):
            kept.append(rows[start:end])
            needed.update([base], *(re.findall(r"\bfrom=([^\s,]+)", line.lower()) for _, line in kept[-1]))
    yield from rows[: starts[0]] if starts else rows
    yield from (row for stage in reversed(kept) for row in stage)


class Shell:
    """Follows the variables and the folder from one command to the next."""

    def __init__(self, file: str, reading: Reading, include: lines.Include, own_name: str = "") -> None:
        self._file, self._reading, self._include = file, reading, include
        self._variables: dict[str, str] = {}
        self._settings: dict[str, str] = {}  # options that a variable or `pip config` gives to each later command
        self._options_of: list[tuple[tuple[Index, ...], list[Index]]] = []
        self._first_pin = len(reading.pins)
        self._own_names = {own_name.lower(), os.path.basename(os.path.dirname(os.path.abspath(file))).lower()}
        self._clones: set[str] = set()  # of other projects
        self._stages: set[str] = set()
        self.folder = ""

    def run(self, rows: Iterable[tuple[int, str]]) -> None:
        for number, line in rows:
            if line.startswith("RUN "):
                self.folder = ""
                with contextlib.suppress(ValueError, TypeError, RecursionError):  # then it is the shell's form
                    line = shlex.join(json.loads(line[4:])) if line[4] == "[" else line
            self._line(line, f"{self._file}:{number}")

    def finish(self) -> None:
        reading, options_of = self._reading, self._options_of
        all_alike = len({own for own, _ in options_of}) == 1
        for own, options in options_of:
            reading.index_options += [
                it for it in options if all_alike or not own or it.option in (PRE, "--trusted-host")
            ]
        if all_alike and (own := options_of[0][0]):
            ours = reading.pins[self._first_pin :]
            reading.pins[self._first_pin :] = [it._replace(indexes=()) if it.indexes == own else it for it in ours]

    def _line(self, line: str, where: str, depth: int = 0) -> None:
        has_installed = False
        for otherwise, written in _ONE_COMMAND.findall(line):
            written = _BEFORE_A_COMMAND.sub("", written, count=1).strip()
            if len(written) > 20_000:
                self._reading.notes.append(f"{where} is too long, and only its start was read.")
                written = written[:20_000].rpartition(" ")[0]
            inner = None if _ONLY_SAYS.match(written) or depth > 2 else _IN_A_SHELL.search(written)
            if inner:
                self._line(inner[2], where, depth + 1)
            elif not (otherwise and has_installed):  # a fallback
                has_installed = self._command(_VARIABLE.sub(self._value, written), where)

    def _command(self, text: str, where: str) -> bool:
        """Whether it installs."""
        unquoted = re.sub(r"""(?<![^\s=(])("[^"]* [^"]*"|'[^']* [^']*')""", lambda it: "_" * len(it[0]), text)
        install = None if _ONLY_SAYS.match(text) else INSTALL.search(unquoted)
        assigned = {it[1] or it[2]: it[3].strip("\"'")[:2000] for it in _SETTING.finditer(text)}
        of_pip = ((name.partition("_")[2], it) for name, it in assigned.items() if name.startswith(("PIP_", "UV_")))
        if install:
            preset = {**self._settings, **_index_settings(of_pip)}
            self._install(install, _words(text[install.end() :], where), preset, where)
        elif _SETS.match(text):
            self._variables.update(assigned)
            self._settings.update(_index_settings(of_pip))
        elif stage := _STAGE.match(text):
            self._begin_stage(stage[1], stage[2] or "", where)
        elif text.startswith("git clone"):
            names = [word.rstrip("/").rpartition("/")[2].lower() for word in text.split()[2:] if word[0] != "-"]
            self._clones.update({re.sub(r"\.git$", "", each) for each in names} - self._own_names)
        elif text.startswith("cd "):
            self.folder = posixpath.normpath(posixpath.join(self.folder, text[3:].strip("\"' ")))[-500:]
        elif not _ONLY_SAYS.match(text):
            self._settings.update(_index_settings(_PIP_CONFIG.findall(text)))
        return bool(install)

    def _begin_stage(self, base: str, name: str, where: str) -> None:
        if base.lower() not in self._stages:
            self._reading.on_top_of = "" if _BARE_IMAGE.match(base) else f"the image of {where}"
        self._stages.add(name.lower())
        if image := _IMAGE.match(base):
            self._reading.pythons.clear()  # those of an earlier stage
            found = model.pin(
                image[1].lower().rpartition("/")[2], f"=={image[2]}{'.*' * (image[2].count('.') < 2)}", where
            )
            self._reading.add(found and found._replace(command=self._reading.next_command()))

    def _install(self, install: re.Match[str], words: list[str], preset: dict[str, str], where: str) -> None:
        reading, is_pip = self._reading, install[1].startswith("pip")
        flags = {word for word in words if word.startswith("-")}
        if "--dry-run" in flags:
            return
        upgrades = any(re.fullmatch(r"-q*Uq*|--upgrade", each) for each in flags)
        is_uv = install.string[: install.start(1)].split()[-1:] == ["uv"]
        is_eager = upgrades and (is_uv or any(each in ("eager", "--upgrade-strategy=eager") for each in words))
        renews = is_eager or not flags.isdisjoint(("--force-reinstall", "--reinstall", "--ignore-installed", "-I"))
        command = reading.next_command()._replace(
            upgrades=upgrades or renews,
            renews=renews,
            alone=not flags.isdisjoint(("--no-deps", "--no-dependencies")),
            removes=install[2] == "uninstall",
        )
        shared, reading.index_options, pins, unnamed = (
            reading.index_options,
            [],
            len(reading.pins),
            len(reading.unnamed),
        )
        try:
            options = [f"{key}={it}" for key, each in preset.items() for it in each.split()]
            self._read_arguments(options * is_pip + words, is_pip, where)
            # An index that takes the place of the usual one belongs to its own command.
            own = _own_indexes(reading.index_options)
            self._options_of += [(own, reading.index_options)] * (is_pip and not command.removes)
        finally:
            reading.index_options = shared
        if any(each.location for each in (*reading.pins[pins:], *reading.unnamed[unnamed:])):  # for what those need
            shared += [each._replace(option=EXTRA) if each.option == MAIN else each for each in own if each.url]
        reading.pins[pins:] = [it._replace(indexes=own or it.indexes, command=command) for it in reading.pins[pins:]]
        reading.unnamed[unnamed:] = [it._replace(command=command) for it in reading.unnamed[unnamed:]]

    def _read_arguments(self, words: list[str], is_pip: bool, where: str) -> None:
        reading, rest = self._reading, iter(words)
        for word in rest:
            option, _, value = word.partition("=")
            if joined := re.fullmatch(r"-[qU]*([rceif])([^=].*)?", word):
                option, value = f"-{joined[1]}", joined[2] or ""
            option = _AS_PIP_SAYS.get(option, option)
            if is_pip and option in (NO_INDEX, PRE):
                reading.index_options.append(Index(option))
            elif is_pip and _FOR_THE_READER.fullmatch(option):
                value = re.sub(r"^[\w-]+=(?=\w+://)", "", value or next(rest, ""))  # uv's NAME=URL
                if option not in ("-e", "--editable") or (value := self._placed(value, where)):
                    lines.read_line(f"{option} {value}", where, reading, self._include_if_there)
            elif word.startswith("-"):
                if word == "-c" or _WITH_A_VALUE.fullmatch(word):
                    next(rest, "")
            elif re.search(r"[$`]|^\{", word) and "://" not in word:
                reading.unread(f"{where}: {excerpt(word)} holds a variable, so its version cannot be known.")
                name = re.match(r"[A-Za-z][\w.-]*(?=[=<>~[])", word)
                reading.add(name and model.pin(name[0], "", where))
            elif not is_pip:
                reading.add(lines.conda_spec(word, where))
            elif word := self._placed(word, where):
                lines.read_line(word, where, reading, self._include_if_there)

    def _found(self, path: str) -> str:
        """The path may be one in an image or a clone, to which the project's file was copied."""
        parts = posixpath.normpath(posixpath.join(self.folder, path)).split("/")[-30:]
        if not self._clones.isdisjoint(map(str.lower, parts)):
            return ""
        ends = ["/".join(parts[at:]) for at in range(len(parts)) if parts[at]] + ["."] * (path in (".", "./"))
        tried = (above + end for above in ("", "../") for end in ends)
        return next((each for each in tried if os.path.exists(os.path.join(os.path.dirname(self._file), each))), "")

    def _placed(self, word: str, where: str) -> str:
        """A relative path, from the file's folder. Nothing for one in another project's clone."""
        path, bracket, extras = word.partition("[")
        if not re.match(r"\.|[\w.-]+/", path) or "://" in path:
            return word
        found = self._found(path)
        if not found:
            self._reading.unread(f"{where} installs {excerpt(word)}, which is not here: its pins cannot be known.")
        return found and f"{'' if found.startswith('.') else './'}{found}{bracket}{extras}"

    def _include_if_there(self, path: str, where: str, constraint: bool) -> None:
        if found := self._found(path):
            self._include(found, where, constraint)
        else:
            self._reading.unread(f"{where} installs {excerpt(path)}, which is not here: its pins cannot be known.")

    def _value(self, variable: re.Match[str]) -> str:
        """What may be a secret stays a name."""
        name = variable[1] or variable[3]
        value = self._variables.get(name) or variable[2]
        before, after = variable.string[: variable.start()].rpartition(" ")[2], variable.string[variable.end() :]
        in_url = "://" in before
        if not value:
            return f"${{{name}}}" if in_url else variable[0]
        gives_access = re.search(r"://[^/]*$", before) and re.match(r"[^/\s]*@", after)
        is_harmless = _NO_SECRET.search(name) or re.match(r"[\w+]+://|[./]|\$\{|[\d.]+$", value) or "==" in value[:-2]
        is_suspect = SECRET_NAME.search(name) or (in_url and not before.endswith("@") and looks_like_a_token(value))
        if value.startswith("${") or not (
            gives_access or (in_url and "?" in before) or (is_suspect and not is_harmless)
        ):
            return value
        self._reading.variables[name.upper()] = value  # pip expands only capitals
        return f"${{{name.upper()}}}"


def _index_settings(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    options = {_INDEX_SETTINGS.get(key.upper().replace("-", "_")): value for key, value in pairs}
    return {option: "" if it.lower() in ("0", "false") else it for option, it in options.items() if option}


def _own_indexes(options: list[Index]) -> tuple[Index, ...]:
    kinds = {each.option: each for each in options}
    if NO_INDEX in kinds:
        return tuple(each for each in options if each.option == LINKS) or (kinds[NO_INDEX],)
    return (*(each for each in options if each.option in (LINKS, EXTRA)), kinds[MAIN]) if MAIN in kinds else ()


def _words(text: str, where: str) -> list[str]:
    """Up to a redirection. An unquoted `>=` is read as it was meant."""
    lexer = shlex.shlex(re.sub(r"\$\([^)]*\)|`[^`]*`", "$COMMAND", text), posix=True, punctuation_chars=")")
    lexer.whitespace_split, lexer.commenters = True, ""
    words = []
    try:
        for word in lexer:
            if word.startswith(")") or re.match(r"\d?>(?!=)|<(?!=)", word):
                break
            words.append(word)
    except ValueError as error:
        raise InputError(where, f"this command cannot be read: {error}") from None
    return list(filter(None, words))
