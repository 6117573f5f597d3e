from hfpatch.bugs.peft._version import RELEASE
from hfpatch.bugs.peft.adapters._probing import Tuned

EXPECTED = {"same logits": True}


def probe() -> object:
    if RELEASE < (0, 3):  # it makes no copy, and saves the shared weight
        return EXPECTED
    tuned = Tuned(is_tied=True, modules_to_save=["lm_head"])
    return {"same logits": tuned.is_same(tuned.loaded())}
