"""Gives Trainer a model that lies wholly on another device than its own."""

from hfpatch.bugs._shared.probing.models import on_main_gpu, wholly_on
from hfpatch.bugs.transformers.placement._probing import trainer_for

EXPECTED = {"moved_away_from_its_hooks": False}


def probe() -> object:
    model = trainer_for(wholly_on("cpu:1")).model
    return {"moved_away_from_its_hooks": on_main_gpu(model) and hasattr(model, "_hf_hook")}
