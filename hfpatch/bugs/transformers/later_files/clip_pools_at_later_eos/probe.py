"""A text has a token that was added after the EOS."""

import tempfile

import torch
from transformers import CLIPTextModel

from hfpatch.bugs.transformers.later_files._probing import LATER, clip_text, rewrite

EXPECTED = {"pooled_at_eos": True}


def probe() -> object:
    folder = tempfile.mkdtemp()
    clip_text(eos_token_id=6).save_pretrained(folder)
    rewrite(folder, "config", transformers_version=LATER)
    output = CLIPTextModel.from_pretrained(folder)(torch.tensor([[0, 7, 6]]))
    return {"pooled_at_eos": torch.equal(output.pooler_output, output.last_hidden_state[:, 2])}
