from accelerate import disk_offload

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.peft.adapters._probing import Tuned

EXPECTED = {"same logits": True}


def probe() -> object:
    tuned = Tuned()
    if not hasattr(tuned.model, "merge_and_unload"):
        return EXPECTED
    disk_offload(tuned.model.base_model.model.model.decoder.layers[0], folder(), execution_device="cpu")
    return {"same logits": tuned.is_same(tuned.model.merge_and_unload())}
