"""What to type, for a known bug or cause."""

from __future__ import annotations

from hfpatch.catalog.entries import Entry


def quoted_pins(entry: Entry) -> str:
    """As arguments of `pip install`."""
    return " ".join(f'"{pin}"' for pin in entry.pin.split())


def how_to_fix(entry: Entry) -> str:
    if entry.pin:
        return f"Install {quoted_pins(entry)}. {entry.readme.remedy}"
    if entry.kind == "advisory":
        return entry.readme.remedy
    switch = f", and set HFPATCH_ENABLE={entry.id}" if entry.kind == "opt-in" else ""
    return f"Put `import hfpatch` at the top of the script{switch}. {entry.readme.remedy}"
