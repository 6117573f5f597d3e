"""Reads a state with the key that transformers 4.50 added, and weights under the names of 5.6."""

import torch
from transformers import TrainerState

from hfpatch.bugs.transformers._probe_trainer import trainer_for
from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._probing import LATER, clip_text, folder_with

EXPECTED = {"step": 3, "loaded": True}


def probe() -> object:
    folder = folder_with(
        trainer_state={"global_step": 3, "best_global_step": None}, config={"transformers_version": LATER}
    )
    step = TrainerState.load_from_json(f"{folder}/trainer_state.json").global_step
    return {"step": step, "loaded": RELEASE < (4, 50) or _loads_weights(folder)}


def _loads_weights(folder: str) -> bool:
    from safetensors.torch import save_file

    saved, model = clip_text(), clip_text()
    weights = {name.replace("text_model.", ""): each for name, each in saved.state_dict().items()}
    save_file(weights, f"{folder}/model.safetensors", {"format": "pt"})
    trainer_for(model, None)._load_from_checkpoint(folder)
    return all(map(torch.equal, saved.parameters(), model.parameters()))
