"""`hfpatch verify` on releases that are not of one time. The sweep tries each only beside its contemporaries."""

import json
import subprocess
from collections import Counter

import pytest

from lab.cache import environment
from lab.environments import venvs
from lab.environments.stacks import Stack

# Python, torch, accelerate, transformers. transformers accepts each of these accelerates.
PAIRS = [
    ("3.10", "2.0.0", "0.16.0", "4.27.4"),
    ("3.10", "2.1.2", "0.12.0", "4.28.1"),
    ("3.8", "1.13.1", "0.33.0", "4.25.1"),
    ("3.10", "2.1.2", "1.10.1", "4.30.2"),
    ("3.10", "2.1.2", "0.20.3", "4.35.2"),
    ("3.10", "2.10.0", "0.21.0", "4.41.2"),
    ("3.10", "2.10.0", "1.13.0", "4.33.3"),
    ("3.12", "2.10.0", "0.26.1", "4.57.6"),
]
# transformers 4.25 looks for this where later accelerates no longer have it. No patch covers that, so it stops the
# probes of auto_find_batch_size.
UNPATCHED_MISMATCH = "module 'accelerate.memory_utils' has no attribute 'find_executable_batch_size'"


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: "-".join(pair[1:]))
def test_each_needed_bug_is_shown_and_fixed(pair, tmp_path):
    python, torch, accelerate, transformers = pair
    built = venvs.build(Stack(python, torch, (("accelerate", accelerate), ("transformers", transformers))))
    command = [built.python, "-m", "hfpatch", "verify", "--json"]
    ended = subprocess.run(
        command, env=environment(HFPATCH_ENABLE="opt-in old-api safetensors-only"), cwd=tmp_path, stdout=subprocess.PIPE
    )
    findings = json.loads(ended.stdout)["patches"]
    print(dict(Counter(each["result"] for each in findings)))
    others = [
        f"{each['id']}: {each['result']}: {each['detail']}"
        for each in findings
        if each["result"] != "cured" and not (each["result"] == "cannot-run" and UNPATCHED_MISMATCH in each["detail"])
    ]
    if others:
        pytest.fail("\n".join(others), pytrace=False)
    assert findings
    assert ended.returncode == 0
