"""The keys that the manual promises."""

import json


def test_the_keys_of_a_verified_patch_and_of_a_status_record(project):
    project.write(
        "hfpatch/bugs/toy/doubles/probe.py", "import accelerate\nEXPECTED = 4\nprobe = lambda: accelerate.double(2)"
    )
    [verified] = json.loads(project.python("-m", "hfpatch", "verify", "doubles", "--json").stdout)["patches"]
    assert set(verified) >= {"id", "kind", "state", "present", "result", "needs_action", "detail"}
    assert verified["result"] == "cured"
    project.run("""
        import hfpatch, json
        record = hfpatch.status()[0]
        assert json.loads(json.dumps(hfpatch.status()))[0] == record
        assert all(record[key] == getattr(record, key) for key in ("id", "kind", "state", "reason", "fired"))
    """)
