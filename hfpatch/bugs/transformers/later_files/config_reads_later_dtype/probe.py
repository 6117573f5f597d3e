"""Reads a config that says bfloat16."""

from transformers import AutoConfig

from hfpatch.bugs.transformers.later_files._probing import NEOX, later_config

EXPECTED = {"dtype": "torch.bfloat16"}


def probe() -> object:
    return {"dtype": str(AutoConfig.from_pretrained(later_config(**NEOX, dtype="bfloat16")).torch_dtype)}
