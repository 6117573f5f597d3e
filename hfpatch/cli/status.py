"""`hfpatch status`: what a script would get in this environment."""

from __future__ import annotations

import argparse
import sys
from typing import Any

import hfpatch
from hfpatch import _watcher as watcher
from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli import _output, _vulnerabilities, install, run
from hfpatch.releases import cache, entering
from hfpatch.runtime.settings import read_settings
from hfpatch.runtime.vulnerabilities import installed


def register(commands: Any) -> None:
    _output.add_command(commands, "status", main, "show which patches this environment gets, and why")


def main(options: argparse.Namespace) -> int:
    records, settings = hfpatch.status(), read_settings()
    source = None if settings.off else _activation_source()
    advisories = [{**_output.entry_fields(each), **_output.advisory_state(each)} for each in load_matrix().advisories]
    present = [each for each in advisories if each["state"] == "present"]
    vulnerabilities = _vulnerabilities.records(installed())
    used = cache.record(entering.folder) if entering.folder else None
    if options.json:
        auto_activation = {"on": source is not None, "by": source}
        _output.print_json(
            {
                "versions": _output.versions(),
                "auto_activation": auto_activation,
                "use": used and {"folder": entering.folder, **{key: used[key] for key in ("day", "releases", "notes")}},
                "problems": settings.mistakes,
                "patches": records,
                "advisories": advisories,
                "vulnerabilities": vulnerabilities,
            }
        )
    else:
        print(f"hfpatch {hfpatch.__version__} on {_output.describe_stack()}")
        if used:
            print("\n".join([f"With --use, from {entering.folder}:", *(f"  {each}" for each in used["notes"])]))
        how_to = settings.off or "use `import hfpatch`, `hfpatch run` or `hfpatch install`"
        print(f"Auto-activation: {f'on, by {source}' if source else f'off ({how_to})'}\n")
        fields = ("id", "kind", "state", "reason")
        needed_first = sorted(records, key=lambda record: record.state == "not-needed")
        _output.print_table(fields, [[record[field] for field in fields] for record in needed_first])
        if present:
            print("\nFaults of this stack that have no patch:\n")
            rows = [(each["id"], each["pin"] or "none", each["summary"]) for each in present]
            _output.print_table(("advisory", "pin that fixes it", "fault"), rows)
        _vulnerabilities.show(vulnerabilities)
        for mistake in settings.mistakes:
            print(f"hfpatch: {mistake}", file=sys.stderr)
    to_pin = any(each["pin"] and each["id"] not in settings.disable for each in present)
    return int(bool(settings.mistakes) or to_pin or any(record.state == "failed" for record in records))


def _activation_source() -> str | None:
    if not watcher.at_startup:
        return None
    if install.is_ours(install.path_file()):
        return str(install.path_file())
    return "hfpatch run" if run.is_active() else "a sitecustomize or .pth file"
