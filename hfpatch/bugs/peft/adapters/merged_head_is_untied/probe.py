from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.peft._version import RELEASE
from hfpatch.bugs.peft.adapters._probing import Tuned

EXPECTED = {"merged": True, "saved": True}


def probe() -> object:
    if RELEASE < (0, 3):  # it cannot merge
        return EXPECTED
    tuned = Tuned(is_tied=True, target_modules=["lm_head"])
    merged = tuned.model.merge_and_unload()
    merged.save_pretrained(saved := folder())
    return {"merged": tuned.is_same(merged), "saved": tuned.is_same(type(merged).from_pretrained(saved))}
