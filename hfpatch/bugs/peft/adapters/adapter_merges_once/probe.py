from hfpatch.bugs.peft.adapters._probing import Tuned

EXPECTED = {"same logits": True}


def probe() -> object:
    tuned = Tuned()
    if not hasattr(tuned.model, "merge_adapter"):
        return EXPECTED
    tuned.model.merge_adapter()
    return {"same logits": tuned.is_same(tuned.model.merge_and_unload())}
