"""The `pip install` commands of a Dockerfile or a shell script."""

from __future__ import annotations

import os
import re
import shlex
from typing import Iterable

from hfpatch.project import model
from hfpatch.project.formats import lines
from hfpatch.project.model import EXTRA, LINKS, MAIN, NO_INDEX, PRE, Index, Reading
from hfpatch.project.secrets import SECRET_NAME, looks_like_a_token
from hfpatch.project.user_text import InputError, excerpt

_INSTALL = re.compile(r"\b(pip[\d.]*|conda|mamba|micromamba)\s+(?:-\S+\s+){0,9}(?:install|create)\s")
_SETS = re.compile(r"(?:RUN\s+)?(?:ARG|ENV|export)\s|\w+=", re.IGNORECASE)
_SETTING = re.compile(r"""(?:^(?:ENV|env)\s+(\w+)\s+|(?<!\S)(\w+)=)("[^"]*"|'[^']*'|[^\s"';]*)""")
_PIP_CONFIG = re.compile(r"""pip[\d.]* config (?:--\w+ )?set (?:--\w+ )?\w+\.([\w-]+) ["']?([^\s"';]+)""")
_INDEX_SETTINGS = {
    **dict.fromkeys(("INDEX_URL", "DEFAULT_INDEX"), MAIN),
    **dict.fromkeys(("EXTRA_INDEX_URL", "INDEX"), EXTRA),
    "FIND_LINKS": LINKS,
    "NO_INDEX": NO_INDEX,
}
_NO_SECRET = re.compile(r"VERSION|COMMIT|SHA|REF|BRANCH|TAG", re.IGNORECASE)
_IMAGE = re.compile(r"FROM\s+(?:--\S+\s+)?(?:\S*/)?(python|pytorch/pytorch):(\d+\.\d+(?:\.\d+)?)", re.IGNORECASE)
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?-([^}]*))?\}|(\w+))")
_COMMENTS_IN_A_COMMAND = re.compile(r"\\\n(?:[ \t]*#.*\n)+")
_FOR_THE_READER = re.compile(r"-[rceif]|--(requirement|constraint|editable|(extra-)?index-url|find-links|trusted-host)")
_AS_PIP_SAYS = {"--default-index": MAIN, "--index": EXTRA, "--requirements": "-r", "--constraints": "-c"}
_WITH_A_VALUE = re.compile(
    r"-[tpnCPb]|--(target|prefix|root|python(-version|-platform)?|name|channel|(default-)?timeout|(resume-)?retries"
    r"|cache-dir|(no|only)-binary|progress-bar|proxy|(client-)?cert|config-(settings?|file)|(global|install|build)-option"
    r"|root-user-action|use-\w+|\w+-strategy|link-mode|prerelease|resolution|torch-backend|extra|group|overrides?|color"
    r"|exclude-newer|[\w-]+-package|keyring-provider|platform|abi|implementation|src|log|exists-action|report|project"
    r"|build-constraints?|allow-insecure-host|directory|uploaded-prior-to|solver)"
)


def read(text: str, file: str, reading: Reading, include: lines.Include) -> None:
    variables: dict[str, str] = {}
    settings: dict[str, str] = {}  # options that a variable or `pip config` gives to each later command
    shared, options_of = reading.index_options, []
    text = _COMMENTS_IN_A_COMMAND.sub(lambda it: "\\\n" * it[0].count("\n"), text)
    for number, written in lines.logical_lines(text, 1):
        where = f"{file}:{number}"
        line = _VARIABLE.sub(lambda it: _value(it, variables, reading), written[:20_000])
        line = re.sub(r"^RUN \[(.*)\]$", lambda it: it[1].replace('", "', " ").replace('","', " ").strip('"'), line)
        assigned = {it[1] or it[2]: it[3].strip("\"'")[:2000] for it in _SETTING.finditer(line)}
        for_this_line = _index_settings((name.partition("_")[2], it) for name, it in assigned.items() if _is_pips(name))
        if _SETS.match(line) and ("export " in line or not _INSTALL.search(line)):
            variables.update(assigned)
            settings.update(for_this_line)
        settings.update(_index_settings(_PIP_CONFIG.findall(line)))
        if image := _IMAGE.match(line):
            name = image[1].lower().rpartition("/")[2]
            reading.pythons.clear()  # those of an earlier stage
            reading.add(model.pin(name, f"=={image[2]}{'.*' * (image[2].count('.') < 2)}", where))
        for command in _INSTALL.finditer(line):
            earlier, reading.pins, reading.index_options, unnamed = reading.pins, [], [], len(reading.unnamed)
            is_pip, words = command[1].startswith("pip"), _words(line[command.end() :], where)
            preset = [f"{key}={it}" for key, each in {**settings, **for_this_line}.items() for it in each.split()]
            _read_arguments(preset * is_pip + words, is_pip, where, reading, include)
            # An index that takes the place of the usual one belongs to its own command.
            own = _own_indexes(reading.index_options)
            options_of += [(own, reading.index_options)] * is_pip
            if any(each.location for each in (*reading.pins, *reading.unnamed[unnamed:])):  # for what those need
                shared += [each._replace(option=EXTRA) if each.option == MAIN else each for each in own if each.url]
            reading.pins = [each._replace(indexes=own) if own else each for each in reading.pins]
            # A later command replaces what does not suit it.
            replaced = {each.name for each in reading.pins if each.specifier or each.source}
            reading.origins += [it for it in earlier if it.name in replaced and not model.matters(it.name)]
            reading.pins[:0] = [each for each in earlier if each.name not in replaced]
    all_alike = len({own for own, _ in options_of}) == 1
    for own, options in options_of:
        shared += [each for each in options if all_alike or not own or each.option in (PRE, "--trusted-host")]
    reading.index_options = shared
    if all_alike and options_of[0][0]:
        reading.pins = [
            each._replace(indexes=()) if each.indexes == options_of[0][0] else each for each in reading.pins
        ]


def _value(variable: re.Match[str], variables: dict[str, str], reading: Reading) -> str:
    """What may be a secret stays a name."""
    name = variable[1] or variable[3]
    value = variables.get(name) or variable[2]
    before, after = variable.string[: variable.start()].rpartition(" ")[2], variable.string[variable.end() :]
    in_url = "://" in before
    if not value:
        return f"${{{name}}}" if in_url else variable[0]
    gives_access = re.search(r"://[^/]*$", before) and re.match(r"[^/\s]*@", after)
    is_harmless = _NO_SECRET.search(name) or re.match(r"[\w+]+://|[./]|\$\{|[\d.]+$", value) or "==" in value[:-2]
    is_suspect = SECRET_NAME.search(name) or (in_url and not before.endswith("@") and looks_like_a_token(value))
    if not (gives_access or (in_url and "?" in before) or (is_suspect and not is_harmless)) or value.startswith("${"):
        return value
    reading.variables[name.upper()] = value  # pip expands only capitals
    return f"${{{name.upper()}}}"


def _is_pips(variable: str) -> bool:
    return variable.startswith(("PIP_", "UV_"))


def _index_settings(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    options = {_INDEX_SETTINGS.get(key.upper().replace("-", "_")): value for key, value in pairs}
    return {option: "" if it.lower() in ("0", "false") else it for option, it in options.items() if option}


def _own_indexes(options: list[Index]) -> tuple[Index, ...]:
    kinds = {each.option: each for each in options}
    if NO_INDEX in kinds:
        return tuple(each for each in options if each.option == LINKS) or (kinds[NO_INDEX],)
    return (*(each for each in options if each.option in (LINKS, EXTRA)), kinds[MAIN]) if MAIN in kinds else ()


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
        option, value = (word[:2], word[2:]) if re.match(r"-[rceif][^=]", word) else (option, value)
        option = _AS_PIP_SAYS.get(option, option)
        if is_pip and option in (NO_INDEX, PRE):
            reading.index_options.append(Index(option))
        elif is_pip and _FOR_THE_READER.fullmatch(option):
            value = re.sub(r"^[\w-]+=(?=\w+://)", "", value or next(rest, ""))  # uv's NAME=URL
            lines.read_line(f"{option} {value}", where, reading, include_if_there)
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
