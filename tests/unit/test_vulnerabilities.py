"""The list of vulnerabilities, what the commands say of each, and the statement for scanners."""

import json
import re
from datetime import datetime

import pytest

from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.vulnerabilities import load_vulnerabilities
from hfpatch.cli import main
from lab.cache import CHECKOUT
from tests.unit.test_auto_activation import Environment

KNOWN = load_vulnerabilities()
PATCHES = {entry.id: entry for entry in load_matrix().patches}
TOYS = {
    "CVE-0000-0001": {"patches": ["counts"], "aliases": ["GHSA-aaaa-bbbb-cccc"]},
    "CVE-0000-0002": {"patches": ["counts"], "left_open": "Half of it.", "advice": "Be careful."},
    "CVE-0000-0003": {"code": {"convert_*.py": "pickle.load"}},
    "CVE-0000-0004": {"code": {"maths.py": "def double"}},
    "CVE-0000-0005": {"imports": "no_such_framework"},
    "CVE-0000-0006": {"affects": {"accelerate": "<0.13.0"}},
}
WITHOUT_PATCHES = {
    "CVE-0000-0001": "affected",
    "CVE-0000-0002": "affected",
    "CVE-0000-0003": "vulnerable_code_not_present",
    "CVE-0000-0004": "affected",
    "CVE-0000-0005": "vulnerable_code_not_in_execute_path",
}
PROBE = "import accelerate\nEXPECTED = {}\ndef probe(): return accelerate.Counter().total()\n"


def test_the_list_agrees_with_the_matrix_and_the_manual():
    names = [name for each in KNOWN for name in (each.id, *each.aliases)]
    assert len(set(names)) == len(names)
    assert all(re.fullmatch(r"(CVE|PYSEC)-20\d\d-\d+|GHSA(-[2-9cfghjmpqrvwx]{4}){3}", name) for name in names)
    assert {name for each in KNOWN for name in each.patches} <= PATCHES.keys()
    page = (CHECKOUT / "docs" / "security.md").read_text()
    security = [name for name, entry in PATCHES.items() if entry.folder.endswith("/security")]
    assert [name for name in (*security, *(each.id for each in KNOWN)) if name not in page] == []
    assert set(re.findall(r"CVE-\d+-\d+", page)) <= set(names)


def test_no_advisory_recommends_a_vulnerable_torch():
    pins = [pin for each in load_matrix().advisories for pin in each.pin.split() if pin.startswith("torch>=")]
    assert pins
    assert [each.id for each in KNOWN for pin in pins if each.concerns({"torch": pin.partition(">=")[2]})] == []


@pytest.mark.parametrize(
    ("pins", "expected"),
    [
        (
            "transformers==4.57.6 torch==2.10.0",
            {"CVE-2026-9856": "patched", "CVE-2026-1839": "not-present", "CVE-2025-14929": "not-present"},
        ),
        (
            "transformers==4.44.2 torch==2.1.2",
            {"CVE-2026-9856": "not-present", "CVE-2026-1839": "partly-patched", "CVE-2026-24747": "open"},
        ),
        ("transformers==4.57.6", {"CVE-2026-1839": "open"}),
        ("accelerate==1.2.1", {"CVE-2026-69112": "partly-patched"}),
    ],
)
def test_check_gives_each_a_state(check, pins, expected):
    report = check({"r.txt": pins.replace(" ", "\n")}, code=None)
    states = {each["id"]: each["state"] for each in report["vulnerabilities"]}
    assert {name: states[name] for name in expected} == expected
    assert "CVE-2023-7018" not in states
    assert "does not know of every vulnerability" in " ".join(check({}, "r.txt", "--all", code=None).split())


def test_explain_takes_any_of_the_ids(capsys):
    for name in ("CVE-2026-9856", "ghsa-xrqw-3rrv-vx5w", "PYSEC-2026-3929"):
        assert main(["explain", name]) == 0
        said = capsys.readouterr().out
        assert "chat-templates-stay-in-folder" in said and "fixed in transformers 5.10.1" in said  # 5.10.0 is yanked
    assert main(["explain", "chat-templates-stay-in-folder"]) == 0
    assert "CVE-2026-9856" in capsys.readouterr().out
    assert main(["explain", "CVE-1999-0001"]) == 2
    assert "does not know of every vulnerability" in capsys.readouterr().err


@pytest.fixture
def secured(project):
    """Its patch `counts` is a security patch."""
    project.entries["counts"]["kind"] = "security"
    project.write_matrix()
    project.write("hfpatch/bugs/toy/counts/probe.py", PROBE.format(1))
    project.write("accelerate-0.17.1.dist-info/METADATA", "Metadata-Version: 2.1\nName: accelerate\nVersion: 0.17.1\n")
    usual = {"summary": "A toy.", "affects": {"accelerate": "<0.18.0"}}
    project.write(
        "hfpatch/catalog/vulnerabilities.yaml", json.dumps([{"id": k, **usual, **v} for k, v in TOYS.items()])
    )
    return project


def vex(environment, **variables):
    """Each verdict, and what was said about them."""
    result = environment.python("-m", "hfpatch", "vex", **variables)
    document = json.loads(result.stdout)
    assert document["@context"] == "https://openvex.dev/ns/v0.2.0" and document["@id"].startswith("urn:uuid:")
    assert document["author"] not in ("", "hfpatch")
    assert datetime.strptime(document["timestamp"], "%Y-%m-%dT%H:%M:%S%z")
    verdicts = {}
    for each in document["statements"]:
        assert [product["@id"] for product in each["products"]] == ["pkg:pypi/accelerate@0.17.1"]
        assert each["action_statement" if each["status"] == "affected" else "impact_statement"]
        verdicts[each["vulnerability"]["name"]] = each.get("justification", each["status"])
    return verdicts, result.stderr


def test_vex_states_a_mitigation_only_while_it_is_in_force(secured, tmp_path):
    environment = Environment(tmp_path / "environment", secured)

    def why_not(**variables):
        verdicts, said = vex(environment, **variables)
        assert verdicts == WITHOUT_PATCHES
        return said

    assert "without `hfpatch install`" in why_not()
    environment.python("-m", "hfpatch", "install")
    assert vex(environment) == ({**WITHOUT_PATCHES, "CVE-0000-0001": "inline_mitigations_already_exist"}, "")
    arguments = environment.python("-m", "hfpatch", "vex", "--pip-audit").stdout
    assert arguments == "--ignore-vuln CVE-0000-0001 --ignore-vuln CVE-0000-0003 --ignore-vuln CVE-0000-0005\n"
    status = json.loads(environment.python("-m", "hfpatch", "status", "--json").stdout)["vulnerabilities"]
    assert [each["state"] for each in status] == ["open", "partly-patched", "patched", "not-present", "not-present"]

    assert "HFPATCH=0" in why_not(HFPATCH="0")
    assert "turned off by HFPATCH_DISABLE" in why_not(HFPATCH_DISABLE="security")
    (environment.site / "hfpatch/bugs/toy/counts/probe.py").write_text(PROBE.format(1000))
    assert "its probe does not pass" in why_not()


def test_only_its_id_or_its_kind_turns_a_security_patch_off(secured):
    script = "import hfpatch, accelerate; print(accelerate.Counter().total())"
    choices = ("crash wrong-result opt-in", "security", "counts")
    assert [secured.run(script, HFPATCH_DISABLE=each).stdout for each in choices] == ["1\n", "-1\n", "-1\n"]


@pytest.mark.parametrize("body", ["patch.wrap('accelerate.maths:gone')(print)", "patch.only_if(False, 'gone')"])
def test_a_security_patch_that_fails_is_never_quiet(secured, body):
    secured.write("hfpatch/bugs/toy/counts/patch.py", f"def apply(patch):\n    {body}\n")
    script = "import logging; logging.disable(); import hfpatch, accelerate"
    [line] = secured.run(script, HFPATCH_QUIET="1", RANK="1").stderr.splitlines()
    assert line.startswith("hfpatch: cannot apply counts") and "gone" in line
    assert "StrictError: hfpatch: cannot apply counts" in secured.run(script, code=1, HFPATCH_STRICT="1").stderr
