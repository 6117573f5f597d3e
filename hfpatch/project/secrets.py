"""Keeps passwords and tokens out of all that the commands print and write."""

from __future__ import annotations

import os
import re
from typing import Iterable, Mapping

PLACEHOLDER = re.compile(r"\$\{(\w+)\}")
SECRET_NAME = re.compile(r"tok|secret|pass|key|cred|auth|sig|pat(?![a-z])", re.IGNORECASE)

# The second form has a slash in its password.
_USER = re.compile(r"(ssh:)?//([^/\s]{0,2048}|[^/\s:@]{0,256}:(?!\d+/)[^\s@]{1,256})@")
_HARMLESS_USER = re.compile(r"(?:[^:@]*:)?\$\{\w+\}|\$\{\w+\}:(?:x-oauth-basic)?")
_PARAMETER = re.compile(r"([?&][\w-]{1,40}=)(?!\$\{\w+\})[^\s&#'\"`]+")
_CONDA_TOKEN = re.compile(r"/t/[\w-]{20,}(?=/)")
_URL = re.compile(r"(\w://)(?:[^/\s]*@)?([^/\s?#'\"`]+)([^\s'\"`]*)")


def hidden(text: str) -> str:
    """Without the credentials in its URLs. `${NAME}` stays, since it holds none."""

    def user(found: re.Match[str]) -> str:
        is_harmless = _HARMLESS_USER.fullmatch(found[2]) or (found[1] and ":" not in found[2])
        return found[0] if is_harmless else f"{found[1] or ''}//"

    text = _PARAMETER.sub(lambda it: it[1] if SECRET_NAME.search(it[1]) else it[0], _USER.sub(user, text))
    return _CONDA_TOKEN.sub("", text)


def looks_like_a_token(text: str) -> bool:
    return bool(re.fullmatch(r"[\w=+-]{8,}", text) and re.search(r"[A-Z\d]", text))


class Secrets:
    """The values of the variables in a project's URLs. uv and git get them, and the user gets their names."""

    def __init__(self, written: Iterable[str], defaults: Mapping[str, str]) -> None:
        self._written = list(dict.fromkeys(filter(None, written)))
        names = (name for each in self._written for name in PLACEHOLDER.findall(each))
        self._values = {name: value for name in names if (value := os.environ.get(name) or defaults.get(name))}
        self.has_literal_ones = any(hidden(each) != each for each in self._written)

    def expanded(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda it: self._values.get(it[1], it[0]), text)

    def as_written(self, url: str) -> str:
        """A URL of uv's, with the variables that the project has in its URLs of that host."""
        url = hidden(self._with_names(url))
        related = [hidden(each) for each in self._written if _host(each) == _host(url)]
        nearest = max(related, key=lambda it: len(set(re.split("[/@]", it)) & set(re.split("[/@]", url))), default="")
        user = _USER.search(nearest)
        return url.replace("//", f"//{user[2]}@", 1) if user and not (user[1] or _USER.search(url)) else url

    def shows_part_of_one(self, url: str) -> bool:
        """A variable may hold a whole URL, with a token in its path."""
        parts = (part for value in self._values.values() for part in value.split("/")[3:])
        return any(looks_like_a_token(part) and part in url for part in parts)

    def in_message(self, text: str) -> str:
        """What another program said. Of a URL only the host stays, since some indexes have a token in the path."""
        return self._with_names(_URL.sub(lambda it: it[1] + it[2] + "/..." * bool(it[3]), hidden(text)))

    def _with_names(self, text: str) -> str:
        for name, value in sorted(self._values.items(), key=lambda each: -len(each[1])):
            text = re.sub(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", f"${{{name}}}", text)
        return text


def _host(url: str) -> str:
    found = _URL.search(url)
    return found[2] if found else ""
