"""load_state() without a path finds the newest checkpoint only below an absolute project_dir, so scripts give one."""

import os

from accelerate import Accelerator
from accelerate.utils import ProjectConfiguration
from torch import nn

from tests.idioms.toys import Net

REACHES = ["load-state-finds-relative-dir"]
NEEDS = ["accelerate >=0.22.0"]


def run():
    project = ProjectConfiguration(project_dir=os.path.abspath("project"), automatic_checkpoint_naming=True)
    accelerator = Accelerator(project_config=project)
    model = accelerator.prepare(Net())
    for value in (1, 2, 3):
        nn.init.constant_(model.head.bias, value)
        accelerator.save_state()
    nn.init.zeros_(model.head.bias)
    accelerator.load_state()
    return model, accelerator.project_dir
