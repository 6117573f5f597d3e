"""total_limit sorts checkpoints as text, so scripts start their numbers at 1000."""

import os

from accelerate import Accelerator
from accelerate.utils import ProjectConfiguration

from tests.idioms.toys import Net

REACHES = ["total-limit-deletes-oldest"]
NEEDS = ["accelerate >=0.16.0"]


def run():
    project = ProjectConfiguration("project", automatic_checkpoint_naming=True, total_limit=2, iteration=1008)
    accelerator = Accelerator(project_config=project)
    accelerator.prepare(Net())
    for _ in range(4):
        accelerator.save_state()
    return sorted(os.listdir("project/checkpoints"))
