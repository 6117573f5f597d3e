"""The known bugs of a stack, and which of them a project's code can meet."""

from __future__ import annotations

import re
from typing import Any, Sequence

from packaging.version import Version

from hfpatch.catalog import gate
from hfpatch.catalog.entries import ADVISORY, Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli import _output, _vulnerabilities
from hfpatch.cli.check import advice, report, verdict
from hfpatch.project.code import Use
from hfpatch.project.resolve import Stack

_LOOP = r"accelerate\.Accelerator\b|Trainer\b"
_SPLIT = r"device_map|dispatch|offload|load_in_\dbit|quantization_config|max_memory|init_empty_weights"
# By topic, what the code must use. For any other it is the bug's library.
_MET_THROUGH = {
    **dict.fromkeys(("accumulation", "checkpoints", "data_loaders", "memory", "metrics", "prepare"), _LOOP),
    **dict.fromkeys(("device_maps", "dispatch", "hooks", "offload", "placement"), _SPLIT),
    **dict.fromkeys(("training", "resume"), r"Trainer\b"),
}


def of(stack: Stack, uses: Sequence[Use] | None, with_pins: bool) -> dict[str, Any]:
    matrix, used = load_matrix(), verdict.used_by(uses or (), verdict.sought(stack))
    names = "\n".join({each.name for each in uses or ()})
    unknown = {name: None for name, each in stack.choices.items() if each.version is None}
    first = {name: Version(row.bugs_from) for name, row in matrix.libraries.items() if row.bugs_from}
    versions = {name: it for name, it in stack.versions.items() if name not in first or Version(it) >= first[name]}
    found, undecided = [], []
    for entry in (*matrix.patches, *matrix.advisories):
        if entry.id in matrix.uses and entry.id not in used:
            continue
        state, reason = gate.affected(entry, versions, matrix.oldest)
        if state != "not-needed":
            section = _section(entry, state)
            pin = advice.pin_for(stack, entry) if with_pins else entry.pin  # that takes many resolutions
            fields = {
                "section": section,
                "reason": reason,
                "pin": pin,
                "can_meet": uses is None or can_meet(entry, names),
            }
            found.append({**_output.entry_fields(entry), **fields})
        elif gate.possible(entry, {**{name: [each] for name, each in versions.items()}, **unknown}, absent=False):
            undecided.append(entry.id)
    found.sort(key=lambda each: list(report.SECTIONS).index(each["section"]))
    return {
        "patches": [each for each in found if each["kind"] != ADVISORY],
        "advisories": [each for each in found if each["kind"] == ADVISORY],
        "undecided": undecided,
        "vulnerabilities": _vulnerabilities.records(_vulnerabilities.of_pins(versions, unknown)),
    }


def can_meet(entry: Entry, names: str) -> bool:
    """`names` has one that the code uses on each line."""
    pattern = _MET_THROUGH.get(entry.folder.rpartition("/")[2]) or rf"(?m)^{entry.module.partition('.')[0]}\b"
    return bool(re.search(pattern, names))


def _section(entry: Entry, state: str) -> str:
    if entry.kind == ADVISORY:
        return "no-patch" if entry.pin else "unfixed"
    return "no-patch" if state == "failed" else entry.kind
