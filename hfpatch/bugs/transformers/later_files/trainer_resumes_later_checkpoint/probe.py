"""Reads a state with the key that transformers 4.50 added."""

from __future__ import annotations

from transformers import TrainerState

from hfpatch.bugs.transformers.later_files._probing import folder_with

EXPECTED = {"step": 3}


def probe() -> object:
    folder = folder_with(trainer_state={"global_step": 3, "best_global_step": None})
    return {"step": TrainerState.load_from_json(f"{folder}/trainer_state.json").global_step}
