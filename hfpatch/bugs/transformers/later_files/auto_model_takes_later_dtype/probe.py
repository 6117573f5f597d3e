"""Loads a bfloat16 model with torch_dtype="auto"."""

import tempfile

from transformers import AutoModel, GPT2Config, GPT2Model

from hfpatch.bugs.transformers.later_files._probing import GPT2, LATER, rewrite

EXPECTED = {"dtype": "torch.bfloat16"}


def probe() -> object:
    folder = tempfile.mkdtemp()
    GPT2Model(GPT2Config(**GPT2)).bfloat16().save_pretrained(folder)
    rewrite(folder, "config", transformers_version=LATER)
    return {"dtype": str(AutoModel.from_pretrained(folder, torch_dtype="auto").dtype)}
