from hfpatch.bugs.peft.adapters._probing import Tuned

EXPECTED = {"same logits": True}


def probe() -> object:
    tuned = Tuned(bias="lora_only")
    return {"same logits": tuned.is_same(tuned.loaded())}
