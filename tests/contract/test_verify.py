import json
import os
import subprocess
import sys

import pytest

from hfpatch.catalog.entries import ON_REQUEST
from tests.stack import here

pytestmark = pytest.mark.unpatched


def verify(**variables):
    command = [sys.executable, "-m", "hfpatch", "verify", "--json"]
    result = subprocess.run(command, env={**os.environ, **variables}, stdout=subprocess.PIPE)
    return result.returncode, {each["id"]: each["result"] for each in json.loads(result.stdout)["patches"]}


@pytest.mark.slow
def test_it_shows_every_needed_bug_fixed_even_inside_a_job():
    expected = {each.id: "cured" for each in here.NEEDED}
    assert verify(HFPATCH_ENABLE=here.EVERY_OPT_IN, RANK="1", WORLD_SIZE="2") == (0, expected)


def test_the_default_patches_need_no_opting_in():
    assert verify() == (0, {each.id: "available" if each.kind in ON_REQUEST else "cured" for each in here.NEEDED})


@pytest.mark.needs("trainer-keeps-model-on-its-gpu")
@pytest.mark.slow
def test_it_fails_while_a_default_patch_is_off():
    expected = {each.id: "available" if each.kind in ON_REQUEST else "remains" for each in here.NEEDED}
    assert verify(HFPATCH="0") == (1, expected)
