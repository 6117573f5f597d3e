from __future__ import annotations

from transformers import AutoConfig, AutoModel

from hfpatch.bugs.transformers.security._probing import GPT2, model_folder
from hfpatch.patching.probing.hostile import error_of

EXPECTED = {"looks for the kernel": False}
_KERNEL = "no one/no kernel:attend"  # not a valid name on the Hub, so nothing is ever requested


def probe() -> dict[str, bool]:
    folder = model_folder(config={**GPT2, "model_type": "gpt2", "_attn_implementation_internal": _KERNEL})
    config = AutoConfig.from_pretrained(str(folder))
    if getattr(config, "_attn_implementation", None) != _KERNEL:
        return {"looks for the kernel": False}
    return {"looks for the kernel": "is not supported" not in str(error_of(lambda: AutoModel.from_config(config)))}
