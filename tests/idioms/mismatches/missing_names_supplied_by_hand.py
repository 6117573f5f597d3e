"""The workaround for peft on releases that lack what it imports: supply those names before importing it."""

import accelerate
import transformers

from tests.idioms.toys import gpt2, tokens

REACHES = ["peft-imports-on-old-accelerate", "peft-imports-on-other-transformers"]
NEEDS = ["peft-imports-on-old-accelerate", "peft-imports-on-other-transformers"]
MAY_HEAR = ["hfpatch.status() lists them"]  # as peft is first imported


class Unused:
    pass


def run():
    accelerate.utils.memory.clear_device_cache = lambda garbage_collection=False: None
    transformers.HybridCache = Unused
    import peft

    model = peft.get_peft_model(gpt2(), peft.LoraConfig(target_modules=["c_attn"], fan_in_fan_out=True))
    return model(**tokens(1)[0]).loss, model, peft.peft_model.HybridCache is Unused
