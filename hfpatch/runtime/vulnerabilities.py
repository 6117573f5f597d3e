"""The published vulnerabilities of the packages on this process's path."""

from __future__ import annotations

import importlib.util
import os
from pathlib import Path
from typing import Callable

from hfpatch.catalog import gate
from hfpatch.catalog.entries import Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.versions import InUse
from hfpatch.catalog.vulnerabilities import (
    NOT_PRESENT,
    OPEN,
    PARTLY_PATCHED,
    Finding,
    Vulnerability,
    assess,
    load_vulnerabilities,
)
from hfpatch.runtime.settings import read_settings

_LIFTS_TORCHS_DEFAULT = "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"


def why_off(entry: Entry) -> str:
    """By the versions and the variables."""
    return why_off_with(InUse(), read_settings(), entry)


def why_off_with(versions: gate.Versions, settings: gate.Settings, entry: Entry) -> str:
    decision = gate.decide(entry, versions, load_matrix().oldest, settings)
    return "" if decision.state == "waiting" else decision.reason.partition("; affects ")[0]


def installed(obstacle: Callable[[Entry], str] = why_off) -> list[Finding]:
    versions, known = InUse(), load_vulnerabilities()
    if os.environ.get(_LIFTS_TORCHS_DEFAULT, "").lower() in ("1", "y", "yes", "true"):  # no torch is safe then
        known = tuple(it._replace(needs={k: v for k, v in it.needs.items() if k != "torch"}) for it in known)
    return [
        _unimportable(each) or assess(each, versions, has_code(each), obstacle)
        for each in known
        if each.concerns(versions)
    ]


def _unimportable(vulnerability: Vulnerability) -> Finding | None:
    """By its module, since TensorFlow comes under many names."""
    if not vulnerability.imports or importlib.util.find_spec(vulnerability.imports):
        return None
    return Finding(vulnerability, NOT_PRESENT, f"its module imports {vulnerability.imports}, which is not installed")


def has_code(vulnerability: Vulnerability) -> bool:
    """Reads the installed files, and imports none. If they cannot be read, the code counts as there."""
    spec = importlib.util.find_spec(vulnerability.package) if vulnerability.code else None
    if spec is None or spec.origin is None or not spec.origin.endswith(".py") or not os.path.isfile(spec.origin):
        return True
    folder = Path(spec.origin).parent
    try:
        return any(
            text.encode() in file.read_bytes()
            for pattern, text in vulnerability.code.items()
            for file in folder.glob(pattern)
        )
    except OSError:
        return True


def count_open() -> int:
    """Wholly or in part."""
    return sum(each.state in (OPEN, PARTLY_PATCHED) for each in installed())
