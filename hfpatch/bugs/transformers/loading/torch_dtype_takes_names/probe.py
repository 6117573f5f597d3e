"""Asks for bfloat16 by name."""

from hfpatch.bugs.transformers.loading._probing import Model, saved

EXPECTED = "torch.bfloat16"


def probe() -> object:
    return str(Model.from_pretrained(saved(), torch_dtype="bfloat16").dtype)
