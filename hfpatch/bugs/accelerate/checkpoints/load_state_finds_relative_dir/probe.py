"""Loads the newest checkpoint under a relative project_dir, by its name where the installed version cannot find it."""

import inspect
import os

from accelerate import Accelerator, utils
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"weight": 1.0}


def probe() -> object:
    os.chdir(folder())
    checkpoint, settings = os.path.join("run", "checkpoints", "checkpoint_0"), {}
    if hasattr(utils, "ProjectConfiguration"):
        settings["project_config"] = utils.ProjectConfiguration(project_dir="run", automatic_checkpoint_naming=True)
    accelerator = Accelerator(**settings)
    model = accelerator.prepare(nn.Linear(1, 1))
    nn.init.ones_(model.weight)
    accelerator.save_state(checkpoint)
    nn.init.zeros_(model.weight)
    finds_newest = inspect.signature(accelerator.load_state).parameters["input_dir"].default is None
    accelerator.load_state(None if finds_newest else checkpoint)
    return {"weight": model.weight.item()}
