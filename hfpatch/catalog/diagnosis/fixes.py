"""What to type, for a known bug or cause."""

from __future__ import annotations

from hfpatch.catalog.entries import OLD_API, Entry
from hfpatch.catalog.removed import release_before


def quoted_pins(entry: Entry) -> str:
    """As arguments of `pip install`."""
    return " ".join(f'"{pin}"' for pin in entry.pin.split())


def written_for(entry: Entry) -> str:
    library, span = next(iter(entry.affects[0].items()))
    return f"HFPATCH_WRITTEN_FOR={library}=={release_before(library, span)}, or the earlier release of the code's time"


def how_to_fix(entry: Entry) -> str:
    if entry.pin:
        return f"Install {quoted_pins(entry)}. {entry.readme.remedy}"
    if entry.kind == "advisory":
        return entry.readme.remedy
    switch = f", and set HFPATCH_ENABLE={entry.id}" if entry.kind == "opt-in" else ""
    if entry.kind == OLD_API:
        switch = f", and set {written_for(entry)}"
    return f"Put `import hfpatch` at the top of the script{switch}. {entry.readme.remedy}"
