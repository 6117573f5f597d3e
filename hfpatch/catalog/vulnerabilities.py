"""Reads vulnerabilities.yaml, and says what a stack and its patches leave of each published vulnerability."""

from __future__ import annotations

import functools
import pkgutil
from typing import Any, Callable, NamedTuple

import yaml
from packaging.version import InvalidVersion

from hfpatch.catalog import gate
from hfpatch.catalog.entries import Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.releases import load_releases
from hfpatch.catalog.versions import Range, parsed

OPEN, PARTLY_PATCHED, PATCHED, NOT_PRESENT = STATES = ("open", "partly-patched", "patched", "not-present")


class Vulnerability(NamedTuple):
    """docs/architecture.md describes the fields."""

    id: str
    aliases: list[str]
    package: str
    affects: Range
    summary: str
    code: dict[str, str]
    wheels: Range
    needs: dict[str, Range]
    imports: str
    patches: list[str]
    left_open: str
    advice: str

    def concerns(self, versions: gate.Versions) -> bool:
        found = versions.get(self.package)
        return found is not None and may_hold(self.affects, found)

    def unmet_need(self, versions: gate.Versions) -> str:
        for name, span in self.needs.items():
            found = versions.get(name)
            if found is None or not may_hold(span, found):
                return f"it can be reached only with {name} {span}; found {f'{name} {found}' if found else 'none'}"
        return ""

    def patches_for(self, versions: gate.Versions) -> list[Entry]:
        matrix = load_matrix()
        own = [entry for entry in matrix.patches if entry.id in self.patches]
        return [each for each in own if gate.affected(each, versions, matrix.oldest, False).state != "not-needed"]

    @property
    def action(self) -> str:
        """For whoever still has it."""
        fixed = self.affects.fixed and first_to_install(self.package, str(self.affects.fixed))
        upgrade = f"It is fixed in {self.package} {fixed}." if fixed else ""
        return " ".join(filter(None, (self.left_open, self.advice, upgrade or "No release is known to fix it.")))


class Finding(NamedTuple):
    vulnerability: Vulnerability
    state: str
    reason: str
    has_code: bool = True


def assess(
    vulnerability: Vulnerability, versions: gate.Versions, has_code: bool, obstacle: Callable[[Entry], str]
) -> Finding:
    """`obstacle` says why a needed patch is not in force, and is empty if it is."""
    if not has_code:
        where = f"{vulnerability.package} {versions[vulnerability.package]}"
        return Finding(vulnerability, NOT_PRESENT, f"the files of {where} do not have the vulnerable code", False)
    if unmet := vulnerability.unmet_need(versions):
        return Finding(vulnerability, NOT_PRESENT, unmet)
    obstacles = {entry.id: obstacle(entry) for entry in vulnerability.patches_for(versions)}
    in_force = [name for name, why in obstacles.items() if not why]
    reasons = [f"by {', '.join(in_force)}"] * bool(in_force)
    reasons += [f"{name} is not in force: {why}" for name, why in obstacles.items() if why]
    is_whole = len(in_force) == len(obstacles) and not vulnerability.left_open
    state = OPEN if not in_force else PATCHED if is_whole else PARTLY_PATCHED
    return Finding(vulnerability, state, "; ".join(reasons) or "hfpatch has no patch for it on this stack")


def first_to_install(package: str, version: str) -> str:
    """That release, or the next if it has been yanked."""
    releases = load_releases().get(package, {})
    if version not in releases:
        return version
    return next((name for name, it in releases.items() if parsed(name) >= parsed(version) and not it.yanked), version)


def may_hold(span: Range, version: str) -> bool:
    """A version that cannot be parsed is not known to be safe."""
    try:
        return span.holds(parsed(version))
    except InvalidVersion:
        return True


def vulnerability_named(name: str) -> Vulnerability | None:
    wanted = name.strip().lower()
    return next((it for it in load_vulnerabilities() if wanted in map(str.lower, (it.id, *it.aliases))), None)


@functools.lru_cache(maxsize=None)
def load_vulnerabilities() -> tuple[Vulnerability, ...]:
    text = pkgutil.get_data(__package__, "vulnerabilities.yaml") or b""
    return tuple(map(_vulnerability, yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))))


def _vulnerability(row: dict[str, Any]) -> Vulnerability:
    [(package, affects)] = row["affects"].items()
    optional = {"aliases": [], "code": {}, "imports": "", "patches": [], "left_open": "", "advice": ""}
    fields = {**optional, **row, "package": package}
    fields["affects"], fields["wheels"] = Range.parse(affects), Range.parse(row.get("wheels", "*"))
    fields["needs"] = {name: Range.parse(text) for name, text in row.get("needs", {}).items()}
    return Vulnerability(**fields)
