"""The `pip install` commands of a Dockerfile or a shell script."""

from __future__ import annotations

import os
import re
import shlex

from hfpatch.cli._text import InputError, excerpt
from hfpatch.cli.check import lines, model
from hfpatch.cli.check.model import Reading

_INSTALL = re.compile(r"\b(pip[\d.]*|conda|mamba|micromamba)\s+(?:-\S+\s+){0,9}(?:install|create)\s")
_SETTING = re.compile(r"""(?:ARG|ENV|export)\s+(\w+)[= ]["']?([^\s"']*)|(\w+)=["']?([^\s"']*)["']?$""", re.IGNORECASE)
_IMAGE = re.compile(r"FROM\s+(?:--\S+\s+)?(?:\S*/)?(python|pytorch/pytorch):(\d+\.\d+(?:\.\d+)?)", re.IGNORECASE)
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?-([^}]*))?\}|(\w+))")
_COMMENTS_IN_A_COMMAND = re.compile(r"\\\n(?:[ \t]*#.*\n)+")
_FOR_THE_READER = re.compile(r"-[rceif]|--(requirement|constraint|editable|(extra-)?index-url|find-links)")
_WITH_A_VALUE = re.compile(
    r"-[tpnC]|--(target|prefix|root|python|name|channel|(default-)?timeout|retries|cache-dir|trusted-host|(no|only)-binary"
    r"|progress-bar|proxy|cert|upgrade-strategy|config-settings|global-option|root-user-action|use-\w+|index-strategy)"
)


def read(text: str, file: str, reading: Reading, include: lines.Include) -> None:
    variables: dict[str, str] = {}
    text = _COMMENTS_IN_A_COMMAND.sub(lambda it: "\\\n" * it[0].count("\n"), text)
    for number, written in lines.logical_lines(text, 1):
        where = f"{file}:{number}"
        line = _VARIABLE.sub(lambda it: variables.get(it[1] or it[3]) or it[2] or it[0], written[:20_000])
        line = re.sub(r"^RUN \[(.*)\]$", lambda it: it[1].replace('", "', " ").replace('","', " ").strip('"'), line)
        if setting := _SETTING.match(line):
            variables[setting[1] or setting[3]] = (setting[2] or setting[4] or "")[:200]
        if image := _IMAGE.match(line):
            name = image[1].lower().rpartition("/")[2]
            reading.pythons.clear()  # those of an earlier stage
            reading.add(model.pin(name, f"=={image[2]}{'.*' * (image[2].count('.') < 2)}", where))
        for command in _INSTALL.finditer(line):
            earlier, reading.pins = reading.pins, []
            words = _words(line[command.end() :], where)
            _read_arguments(words, command[1].startswith("pip"), where, reading, include)
            # A later command replaces what does not suit it.
            replaced = {each.name for each in reading.pins if each.specifier or each.source}
            reading.pins[:0] = [each for each in earlier if each.name not in replaced]


def _words(text: str, where: str) -> list[str]:
    """Up to the end of the command. An unquoted `>=` is read as it was meant."""
    lexer = shlex.shlex(text, posix=True, punctuation_chars=";&|)")
    lexer.whitespace_split, lexer.commenters = True, ""
    words = []
    try:
        for word in lexer:
            if not word.strip(";&|)") or re.match(r"\d?>(?!=)", word):
                break
            words.append(word)
    except ValueError as error:
        if not lexer.token.strip("\"'"):  # the quote that ends `bash -c "..."`
            return words
        if " " in lexer.token:
            raise InputError(where, f"this command cannot be read: {error}") from None
        words.append(lexer.token)
    return words


def _read_arguments(words: list[str], is_pip: bool, where: str, reading: Reading, include: lines.Include) -> None:
    def include_if_there(path: str, where: str, constraint: bool) -> None:
        """The path is one in the image, to which the project's file was copied."""
        folder, parts = os.path.dirname(where.rpartition(":")[0]), path.split("/")
        ends = ("/".join(parts[at:]) for at in range(len(parts)) if parts[at])
        tried = (each for end in ends for each in (end, f"../{end}"))
        found = next((each for each in tried if os.path.isfile(os.path.join(folder, each))), None)
        if found:
            include(found, where, constraint)
        else:
            reading.notes.append(f"{where} installs {excerpt(path)}, which is not here: its pins cannot be known.")

    rest = iter(words)
    for word in rest:
        option, _, value = word.partition("=")
        if is_pip and _FOR_THE_READER.fullmatch(option):
            lines.read_line(f"{option} {value or next(rest, '')}", where, reading, include_if_there)
        elif word.startswith("-"):
            if word == "-c" or _WITH_A_VALUE.fullmatch(word):
                next(rest, "")
        elif re.search(r"[$`]", word) and "://" not in word:
            reading.notes.append(f"{where}: {excerpt(word)} holds a variable, so its version cannot be known.")
            reading.add(
                model.pin(name[0], "", where) if (name := re.match(r"[A-Za-z][\w.-]*(?=[=<>~[])", word)) else None
            )
        elif is_pip:
            lines.read_line(word, where, reading, include_if_there)
        else:
            reading.add(lines.conda_spec(word, where))
