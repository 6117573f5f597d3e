"""A program that was written against the first release keeps working."""

import json
from pathlib import Path

from tests import first_release
from tests.first_release import surface
from tests.unit.conftest import CHECKOUT, clean_environment

FOLDER = Path(first_release.__file__).parent
OF_ANOTHER_KIND = {
    # It changed runs that worked, so it keeps its id and needs HFPATCH_ENABLE.
    "id resume-takes-new-batch-size wrong-result": "id resume-takes-new-batch-size opt-in",
    # It has got a patch, so it is listed among those, and its range with it.
    "id accelerate-needs-newer-hub advisory": "id accelerate-needs-newer-hub crash",
    "key list: .advisories[].affects[].huggingface-hub": "key list: .patches[].affects[].huggingface-hub",
    "key status: .advisories[].affects[].huggingface-hub": "key status: .patches[].reason",
}


def test_functions_commands_flags_exit_codes_json_keys_ids_and_kinds(tmp_path):
    then = {OF_ANOTHER_KIND.get(line, line) for line in (FOLDER / "surface.txt").read_text().splitlines()}
    assert sorted(then - surface.read(tmp_path, clean_environment(PYTHONPATH=str(CHECKOUT)))) == []


def test_the_keys_of_a_verified_patch_and_of_a_status_record(project):
    project.write(
        "hfpatch/bugs/toy/doubles/probe.py", "import accelerate\nEXPECTED = 4\nprobe = lambda: accelerate.double(2)"
    )
    [verified] = json.loads(project.python("-m", "hfpatch", "verify", "doubles", "--json").stdout)["patches"]
    assert set(verified) >= {"id", "kind", "state", "present", "cured", "result", "needs_action", "detail"}
    assert verified["result"] == "cured"
    project.run("""
        import hfpatch, json
        record = hfpatch.status()[0]
        assert json.loads(json.dumps(hfpatch.status()))[0] == record
        assert all(record[key] == getattr(record, key) for key in ("id", "kind", "state", "reason", "fired"))
    """)
