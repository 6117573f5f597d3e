"""What to type, for a known bug or cause."""

from __future__ import annotations

import re
import shlex

from hfpatch.catalog.entries import ADVISORY, OLD_API, Entry
from hfpatch.catalog.problems import CAUSE, Problem
from hfpatch.catalog.versions import Range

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
        if entry.kind == CAUSE:
            return "<" in entry.pin and not entry.pin.startswith("torch")  # --use leaves torch as it is
        return True  # a removed name that comes back
    return entry.kind == OLD_API


def how_to_fix(entry: Entry) -> str:
    last = _last_release(entry)
    if entry.pin:
        fix = f"Install {quoted_pins(entry)}. {entry.readme.remedy}".strip()
    elif entry.kind in (ADVISORY, CAUSE):
        fix = entry.readme.remedy
    else:
        sharing = SHARING + f" (at the latest {last})" * bool(last)
        switch = {"opt-in": f", and set HFPATCH_ENABLE={entry.id}", OLD_API: f", and {sharing}"}.get(entry.kind, "")
        fix = f"Put `import hfpatch` at the top of the script{switch}. {entry.readme.remedy}"
        if entry.folder.startswith("transformers/") and all(it.get("accelerate") == Range() for it in entry.affects):
            fix += " accelerate must be installed."  # or the patch stays off, and the job fails as before
    return f"{_USE} Or {fix[0].lower()}{fix[1:]}" if is_of_old_code(entry) else fix


def commands(entry: Entry) -> list[str]:
    """The smallest change that cures it. COMMAND is the job's."""
    if entry.kind == CAUSE and re.fullmatch(
        r"(transformers|accelerate|peft|trl|diffusers|huggingface-hub)<\S+", entry.pin
    ):
        # The last release before the change is seldom old enough, and the project's day alone may be too late.
        return [f"hfpatch run --use . --use {shlex.quote(entry.pin)} -- COMMAND"]
    if entry.pin:
        return [f"pip install {shlex.join(entry.pin.split())}"]
    if entry.kind in (ADVISORY, CAUSE):
        return []
    setting = {"opt-in": f"HFPATCH_ENABLE={entry.id} ", OLD_API: f"HFPATCH_WRITTEN_FOR={_last_release(entry)} "}
    return [f"{setting.get(entry.kind, '')}hfpatch run -- COMMAND"]


def _last_release(entry: Entry) -> str:
    """That still had what an old API brings back."""
    from hfpatch.catalog import removed  # an advisory at a job's start needs none of this

    library, span = next(iter(entry.affects[0].items())) if entry.kind == OLD_API else ("", None)
    return f"{library}=={removed.release_before(library, span)}" if span and span.first else ""
