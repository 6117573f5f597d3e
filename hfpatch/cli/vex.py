"""`hfpatch vex`: what a scanner may believe about this environment, as an OpenVEX document."""

from __future__ import annotations

import argparse
import datetime
import json
import sys
import sysconfig
from pathlib import Path
from typing import Any, Sequence
from urllib.parse import quote

import hfpatch
from hfpatch import _watcher as watcher
from hfpatch.catalog.entries import Entry
from hfpatch.catalog.versions import InUse, version_in_use
from hfpatch.catalog.vulnerabilities import NOT_PRESENT, PATCHED, Finding, Vulnerability, load_vulnerabilities
from hfpatch.cli import _output, install, run
from hfpatch.runtime.settings import read_settings
from hfpatch.runtime.vulnerabilities import installed, why_off


def register(commands: Any) -> None:
    summary = "print an OpenVEX document that tells a scanner what is patched here"
    parser = _output.add_command(commands, "vex", main, summary, reports=False)
    parser.add_argument("--pip-audit", action="store_true", help="print --ignore-vuln arguments for pip-audit instead")
    parser.add_argument("--author", metavar="NAME", help="who answers for the document; by default, your login name")


def main(options: argparse.Namespace) -> int:
    inactive = _why_not_in_every_process()
    obstacles = {} if inactive else _obstacles()
    findings = installed(lambda entry: inactive or obstacles[entry.id])
    statements = list(map(_statement, findings))
    problems = [f"no mitigation is stated, since {inactive}"] * bool(inactive)
    problems += [f"{name} is not counted: {why}" for name, why in obstacles.items() if why]
    for problem in (*read_settings().mistakes, *problems):
        print(f"hfpatch: {problem}", file=sys.stderr)
    if options.pip_audit:
        cleared = [each["vulnerability"]["name"] for each in statements if each["status"] == "not_affected"]
        print(" ".join(f"--ignore-vuln {name}" for name in cleared))
    else:
        print(json.dumps(_document(statements or _fixed_upstream(), options.author or _login_name()), indent=2))
    return 0


def _login_name() -> str:
    """OpenVEX asks for a person or an organisation."""
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have none
        return "Unknown Author"


def _why_not_in_every_process() -> str:
    file = install.path_file()
    if off := read_settings().off:
        return f"{off} turns every patch off"
    if not install.is_ours(file):
        return "not every process of this environment gets the patches without `hfpatch install`"
    if file.parent != Path(sysconfig.get_path("purelib")):
        return f"{file} reaches only one user's processes"
    if run.is_active():
        return f"under `hfpatch run` it cannot be seen whether {file} works"
    return "" if watcher.at_startup else f"{file} did not import hfpatch as this Python started"


def _obstacles() -> dict[str, str]:
    """For each patch that a statement could rest on, why it cannot. Empty if it can."""
    versions = InUse()
    present = [each.vulnerability for each in installed() if each.state != NOT_PRESENT]
    found = {entry: why_off(entry) for each in present for entry in each.patches_for(versions)}
    on = [entry for entry, why in found.items() if not why]
    found.update(zip(on, _failed_probes(on)))
    return {entry.id: why for entry, why in found.items()}


def _failed_probes(entries: Sequence[Entry]) -> list[str]:
    from hfpatch.cli.verify.launch import run_with

    return [
        f"its probe does not pass: {outcome}"
        if outcome.verdict(entry.readme.errors) != "right"
        else f"it is {outcome.state}" * (outcome.state != "applied")
        for entry, outcome in zip(entries, run_with(entries))
    ]


def _statement(finding: Finding) -> dict[str, Any]:
    vulnerability, state, reason, has_code = finding
    if state == PATCHED:
        impact = f"Patched in memory in every process of this environment, {reason} of hfpatch {hfpatch.__version__}."
        return _not_affected(vulnerability, "inline_mitigations_already_exist", impact)
    if state == NOT_PRESENT:
        why = "vulnerable_code_not_in_execute_path" if has_code else "vulnerable_code_not_present"
        return _not_affected(vulnerability, why, f"{reason[0].upper()}{reason[1:]}.")
    notes = {"status_notes": f"{state}: {reason}", "action_statement": vulnerability.action}
    return {**_subject(vulnerability), "status": "affected", **notes}


def _not_affected(vulnerability: Vulnerability, justification: str, impact: str) -> dict[str, Any]:
    verdict = {"status": "not_affected", "justification": justification, "impact_statement": impact}
    return {**_subject(vulnerability), **verdict}


def _subject(vulnerability: Vulnerability) -> dict[str, Any]:
    url = f"pkg:pypi/{vulnerability.package}@{quote(str(version_in_use(vulnerability.package)), safe='')}"
    names = {"name": vulnerability.id, "aliases": vulnerability.aliases, "description": vulnerability.summary}
    return {"vulnerability": names, "products": [{"@id": url, "identifiers": {"purl": url}}]}


def _fixed_upstream() -> list[dict[str, Any]]:
    """OpenVEX allows no empty document."""
    known = load_vulnerabilities()
    fixed = [{**_subject(each), "status": "fixed"} for each in known if version_in_use(each.package)]
    if not fixed:
        packages = ", ".join(dict.fromkeys(each.package for each in known))
        raise _output.CommandError(f"there is nothing to state: {sys.executable} has none of {packages}")
    return fixed


def _document(statements: list[dict[str, Any]], author: str) -> dict[str, Any]:
    import uuid

    return {
        "@context": "https://openvex.dev/ns/v0.2.0",
        "@id": uuid.uuid4().urn,
        "author": author,
        "timestamp": datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "version": 1,
        "tooling": f"hfpatch {hfpatch.__version__}",
        "statements": statements,
    }
