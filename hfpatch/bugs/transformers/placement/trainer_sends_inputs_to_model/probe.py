"""Trains a model that lies wholly on another device than Trainer's, up to its first step."""

from hfpatch.bugs._shared.probing.models import wholly_on
from hfpatch.bugs.transformers.placement._probing import trainer_for

EXPECTED = {"inputs_reach_model": True}


def probe() -> object:
    model = wholly_on("cpu:1")
    model.hf_device_map = dict.fromkeys(("first", "second"), "cpu:1")  # later versions move a model with one entry
    inputs_go_to = trainer_for(model).train_to_first_step()
    return {"inputs_reach_model": hasattr(model, "_hf_hook") or inputs_go_to == next(model.parameters()).device}
