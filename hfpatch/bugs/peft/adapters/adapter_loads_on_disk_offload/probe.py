import os

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.peft._version import RELEASE
from hfpatch.bugs.peft.adapters._probing import Tuned

EXPECTED = {"same logits": True}


def probe() -> object:
    if RELEASE < (0, 3):  # eval() merges the adapter, so no offloaded layer can have one
        return EXPECTED
    tuned = Tuned()
    places = {f"model.decoder.{each}": "cpu" for each in ("embed_tokens", "embed_positions", "final_layer_norm")}
    base = tuned.base(device_map={**places, "model.decoder.layers": "disk", "lm_head": "cpu"}, offload_folder=folder())
    before = os.getcwd()
    os.chdir(folder())  # peft may write a copy of the model's file below the current folder
    try:
        return {"same logits": tuned.is_same(tuned.loaded(base, offload_folder=folder()))}
    finally:
        os.chdir(before)
