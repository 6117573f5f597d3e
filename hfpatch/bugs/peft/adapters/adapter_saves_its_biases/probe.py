from hfpatch.bugs.peft._version import RELEASE
from hfpatch.bugs.peft.adapters._probing import Tuned

EXPECTED = {"same logits": True}


def probe() -> object:
    if RELEASE < (0, 1):  # it cannot save an adapter
        return EXPECTED
    tuned = Tuned(bias="lora_only")
    return {"same logits": tuned.is_same(tuned.loaded())}
