"""`hfpatch diagnose [FILE]`: from a traceback, or a whole log, to the known bug."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING, Any

from hfpatch.catalog.diagnosis.fixes import commands as cures
from hfpatch.catalog.diagnosis.fixes import how_to_fix
from hfpatch.cli import _output
from hfpatch.project import user_text

if TYPE_CHECKING:
    from hfpatch.catalog.diagnosis.matching import Match


def register(commands: Any) -> None:
    parser = _output.add_command(commands, "diagnose", main, "name the known bug behind a traceback or a log")
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default=user_text.STANDARD_INPUT, help="default: standard input"
    )


def main(options: argparse.Namespace) -> int:
    from hfpatch.catalog.diagnosis import matching
    from hfpatch.cli.diagnose import stream

    if options.file == user_text.STANDARD_INPUT and sys.stdin is not None and sys.stdin.isatty():
        print("Paste the traceback, and end it with Ctrl-D (on Windows, Ctrl-Z and Enter).", file=sys.stderr)
    with user_text.opened(options.file) as file:
        found = matching.diagnose(stream.lines(file, options.file))
    if found.lacking:
        from hfpatch.cli.diagnose import lacking

        found = found._replace(matches=[*lacking.explain(found.lacking), *found.matches])
    notes = [
        f"It is not {each.id}, which affects {each.required}: the log names other releases." for each in found.ruled_out
    ]
    if found.wants_frames and not found.matches:
        notes.append("This message has many causes. The whole traceback would tell whether it is a known one.")
    if any(each.rivals for each in found.matches):
        notes.append("Several known bugs fit. To tell them apart, add the output of `pip freeze` to the log.")
    if options.json:
        _output.print_json({"versions": found.versions, "notes": notes, "patches": list(map(_fields, found.matches))})
    else:
        if not found.matches:
            print("No known bug matches.")
        for position, match in enumerate(found.matches):
            fields = _fields(match)
            print("\n" * bool(position) + f"{match.entry.id} ({match.entry.kind}, {fields['confidence']})\n")
            sections = {
                "Bug": [match.entry.readme.summary],
                "Affects": [match.entry.required] * bool(match.entry.affects),
                "Evidence": fields["evidence"],
                "Fix": [fields["cure"]],
                "Type": fields["commands"],
                "Upstream": match.entry.readme.upstream,
            }
            _output.print_sections({label: list(map(user_text.printable, it)) for label, it in sections.items()})
        for note in notes:
            print()
            _output.print_text(note)
    return int(bool(found.matches))


def _fields(match: Match) -> dict[str, Any]:
    evidence = [f'the message "{match.error}"']
    evidence += [f"the frames {match.frames}"] if match.frames else []
    evidence += ["the releases that the log names"] if match.confirmed else []
    evidence += ["it was logged before the traceback, and may have done no harm"] if match.was_caught else []
    is_common = match.entry.readme.frames and not match.confirmed
    confidence = "possible" if match.rivals or match.was_caught or is_common else "likely"
    return {
        **_output.entry_fields(match.entry),
        "confidence": confidence,
        "evidence": evidence,
        "cure": how_to_fix(match.entry),
        "commands": getattr(match.entry, "row", {}).get("commands") or cures(match.entry),
    }
