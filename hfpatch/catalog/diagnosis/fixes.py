"""What to type, for a known bug or cause."""

from __future__ import annotations

from hfpatch.catalog.entries import ADVISORY, OLD_API, Entry
from hfpatch.catalog.problems import Problem

SHARING = "set HFPATCH_WRITTEN_FOR to the code's own release or day"
_USE = (
    "In the project's folder, run: hfpatch run --use . -- COMMAND. That takes the releases of its pins or its day. "
    "For a model's own code, name the model's folder."
)


def quoted_pins(entry: Entry) -> str:
    """As arguments of `pip install`."""
    return " ".join(f'"{pin}"' for pin in entry.pin.split())


def is_of_old_code(entry: Entry) -> bool:
    """Whether the cure is the releases of the code's own time."""
    if isinstance(entry, Problem) and entry.kind != ADVISORY:
        return "<" in entry.pin or not entry.pin  # a removed name that comes back has no pin
    return entry.kind == OLD_API


def how_to_fix(entry: Entry) -> str:
    if entry.pin:
        fix = f"Install {quoted_pins(entry)}. {entry.readme.remedy}".strip()
    elif entry.kind == ADVISORY:
        fix = entry.readme.remedy
    else:
        switch = {"opt-in": f", and set HFPATCH_ENABLE={entry.id}", OLD_API: f", and {SHARING}"}.get(entry.kind, "")
        fix = f"Put `import hfpatch` at the top of the script{switch}. {entry.readme.remedy}"
    return f"{_USE} Or {fix[0].lower()}{fix[1:]}" if is_of_old_code(entry) else fix
