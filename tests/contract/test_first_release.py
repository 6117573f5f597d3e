"""Checkpoints that the first release wrote resume to the weights of the run that was never interrupted."""

import json
import shutil
from pathlib import Path

import pytest

import hfpatch
from tests import first_release

FOLDER = Path(first_release.__file__).parent / "checkpoints"

pytestmark = [pytest.mark.unpatched, pytest.mark.needs("accelerate >=0.21.0,<0.22.0", "transformers >=4.37.2,<4.38.0")]


@pytest.mark.parametrize("job", ["loop", "trainer"])
@pytest.mark.parametrize("patches", ["off", "default", "load-state-restores-step resume-keeps-data-order"])
def test_it_resumes(job, patches, tmp_path):
    from tests.first_release import jobs

    if patches != "off":
        hfpatch.activate(enable=() if patches == "default" else patches)
    checkpoint = str(shutil.copytree(FOLDER / job, tmp_path / "checkpoint"))
    weights = jobs.loop(resume_from=checkpoint) if job == "loop" else jobs.trainer(str(tmp_path), checkpoint)
    uninterrupted = json.loads((FOLDER / "weights.json").read_text())[job]
    # Without hfpatch the checkpoint loads too, and the run goes astray.
    assert (weights == pytest.approx(uninterrupted, abs=1e-6)) == (patches != "off")
