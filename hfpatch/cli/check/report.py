"""What `hfpatch check` prints: the verdict, what to type, and then what changes results."""

from __future__ import annotations

from typing import Any, Iterator

from hfpatch.catalog.entries import ADVISORY
from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli import _output, _vulnerabilities
from hfpatch.cli._output import Part
from hfpatch.project import user_text
from hfpatch.project.user_text import some

# Worst first.
SECTIONS = {
    "no-patch": "No patch: change a pin",
    "security": "Security holes that hfpatch closes by default",
    "wrong-result": "Silent wrong results that hfpatch fixes by default",
    "crash": "Crashes that hfpatch fixes by default",
    "opt-in": "Fixed only with HFPATCH_ENABLE=ID, since the fix moves numbers",
    "old-api": "Removed APIs that HFPATCH_WRITTEN_FOR brings back",
    "unfixed": "No patch, and no release fixes them",
}
_ANSWERS = {
    (True, True): "{start}, with or without hfpatch.",
    (False, True): "{start} with hfpatch, and not without it.",
    (None, True): "{start} with hfpatch, and may not without it.",
    (False, False): "{names} will not start, with or without hfpatch.",
    (False, None): "{names} will not start without hfpatch. With it, hfpatch cannot tell.",
    (None, None): "hfpatch cannot tell whether {whether}.",
}


def show(report: dict[str, Any], everything: bool) -> None:
    verdict = report["verdict"]
    reasons = sorted([*verdict["obstacles"], *verdict["doubts"]], key=lambda each: each["patched"])
    if not reasons and not verdict["scripts"] and report["packages"].keys().isdisjoint(load_matrix().patched):
        files = ", ".join(report["files"])
        _output.print_fitted([Part([f"{files}: none of the patched libraries is there."]), Part(report["notes"], 1)])
        return
    texts = [
        f"- {'Not certain: ' * (it in verdict['doubts'] and bool(it['id']))}{it['text']}"
        + (it["id"] and f" ({it['id']})")
        for it in reasons
    ]
    first = [
        Part([_headline(verdict)]),
        Part(texts, 1, "- And {} more."),
        Part([f"- Caution: {each}" for each in verdict["cautions"]], 3, "- And {} more cautions."),
        Part(list(_to_type(verdict)), is_verbatim=True),
    ]
    if everything:
        _output.print_fitted(first, most=None)
        _show_packages(report)
        _show_later_removals(report)
        _show_bugs(report)
        _vulnerabilities.show(report["vulnerabilities"])
        _output.print_fitted([Part([text for note in report["notes"] for text in ("", note)])], most=None)
        return
    named = {each["id"] for each in reasons}
    bugs = [each for each in (*report["advisories"], *report["patches"]) if each["id"] not in named]
    unfixed, wrong = (
        [it for it in bugs if it["can_meet"] and it["section"] == kind] for kind in ("no-patch", "wrong-result")
    )
    problems = [it for it in report["problems"] if not any(it in each["text"] for each in reasons)]
    whose = "this code can meet" if verdict["scripts"] else "these releases have"
    _output.print_fitted(
        [
            *first,
            Part(["", _stack(report)]),
            Part(report["notes"], 2, "And {} more notes."),
            Part([f"These releases do not go together: {each}." for each in problems], 2, "And {} more such pairs."),
            Part([f"No patch: {_describe(each)} ({each['id']})" for each in unfixed], 2, "And {} more with no patch."),
            Part([f"hfpatch corrects {len(wrong)} silent wrong results that {whose}:"] * bool(wrong)),
            Part([f"- {each['id']}: {each['summary']}" for each in wrong], 4, "- And {} more.", most=5),
            Part([_rest(report, len(bugs) - len(wrong) - len(unfixed))]),
        ]
    )


def _headline(verdict: dict[str, Any]) -> str:
    """The worst first."""
    by_answer: dict[tuple[Any, Any], list[str]] = {}
    for name, each in (verdict["scripts"] or {"This stack": verdict}).items():
        by_answer.setdefault((each["starts_without_hfpatch"], each["starts_with_hfpatch"]), []).append(name)
    sentences = []
    for answer in sorted(by_answer, key=lambda each: [False, None, True].index(each[1])):
        names = some(by_answer[answer], 2)
        start = f"{names} start{'s' * (len(by_answer[answer]) == 1)}"
        sentences.append(_ANSWERS[answer].format(names=names, start=start, whether=start.replace("This st", "this st")))
    return " ".join(sentences)


def _to_type(verdict: dict[str, Any]) -> Iterator[str]:
    for position, way in enumerate(verdict["ways"]):
        yield from [f"Or, {way['purpose']}:"] if position else ["", "Type:"]
        yield from (f"    {command}" for command in way["commands"])
    pins = dict.fromkeys(pin for each in verdict["obstacles"] for pin in each["pins"])
    # One library's old release seldom fits the others of today.
    if pins and all(each["id"] != "code-uses-removed-name" for each in verdict["obstacles"]):
        yield f"Or put these into the requirements: {' '.join(pins)}"


def _stack(report: dict[str, Any]) -> str:
    libraries = load_matrix().libraries
    shown = {
        name: it
        for name, it in report["packages"].items()
        if name == "torch" or (name in libraries and libraries[name].companions)
    }
    releases = ", ".join(f"{name} {it['version'] or 'unknown'}{'*' * it['assumed']}" for name, it in shown.items())
    assumed = f" (* assumed, as of {report['releases_as_of']})" * ("*" in releases)
    files, python = some(report["files"], 3), report["python"]["version"]
    return f"{files}, on Python {python}: {releases or 'none of the libraries'}{assumed}"


def _rest(report: dict[str, Any], bugs: int) -> str:
    states = [each["state"] for each in report["vulnerabilities"]]
    later = sum(not each["gone_here"] for each in report["removed_apis"])
    counts = [f"{bugs} more known bugs", *[f"{later} APIs that later releases remove"] * bool(later)]
    counts += [f"{len(states)} published vulnerabilities ({_vulnerabilities.count_open(states)} left open)"] * bool(
        states
    )
    return f"Add --all for {', '.join(counts)}."


def _show_packages(report: dict[str, Any]) -> None:
    packages, matrix = report["packages"], load_matrix()
    print()
    _output.print_text(
        f"{', '.join(report['files'])}, on Python {report['python']['version']} ({report['python']['why']})"
    )
    print()
    rows = [
        (name, each["version"] or "unknown", user_text.printable(("assumed: " * each["assumed"]) + each["why"]))
        for name, each in packages.items()
        if name in matrix.judged
    ]
    _output.print_table(("package", "release", "from"), rows)
    if any(each["assumed"] for each in packages.values()):
        print()
        _output.print_text(
            f"Assumed is what a fresh install would take, of the releases up to {report['releases_as_of']}. "
            "--resolve asks the index. For what is installed, run: pip list | hfpatch check"
        )


def _show_later_removals(report: dict[str, Any]) -> None:
    """Those of this stack are among the obstacles."""
    later = [each for each in report["removed_apis"] if not each["gone_here"]]
    if not later:
        return
    print("\nAPIs that the code uses, and that later releases remove\n")
    rows = [
        (each["name"], user_text.printable(each["where"]), f"{each['library']} {each['removed_in']}", _outlook(each))
        for each in later
    ]
    _output.print_table(("name", "used in", "removed in", "with hfpatch"), rows)
    if report["written_for"]:
        print()
        _output.print_text(f"To run it on those releases, set HFPATCH_WRITTEN_FOR={report['written_for']}")


def _outlook(use: dict[str, Any]) -> str:
    return "needs HFPATCH_WRITTEN_FOR" if use["needs_written_for"] else "works" if use["patch"] else "still gone"


def _show_bugs(report: dict[str, Any]) -> None:
    for problem in report["problems"]:
        if not any(problem in each["text"] for each in report["verdict"]["obstacles"]):
            print()
            _output.print_text(f"These releases do not go together: {problem}.")
    for section, title in SECTIONS.items():
        if found := [each for each in (*report["advisories"], *report["patches"]) if each["section"] == section]:
            print(f"\n{title}\n")
            _output.print_table(("id", "bug"), [(each["id"], _describe(each)) for each in found])


def _describe(finding: dict[str, Any]) -> str:
    if finding["section"] != "no-patch":
        return finding["summary"] + (finding["pin"] and f" Or pin {finding['pin']}")
    return f"{finding['summary']} " + (
        f"Pin {finding['pin']}" if finding["kind"] == ADVISORY else f"Not patched: {finding['reason']}."
    )
