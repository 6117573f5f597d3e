"""Loads a CLIPTextModel whose weights lack text_model., as transformers 5 saves them."""

import tempfile

import torch
from transformers import CLIPTextModel

from hfpatch.bugs.transformers.later_files._probing import clip_text, save_as_later

EXPECTED = {"loaded": True}


def probe() -> object:
    folder, model = tempfile.mkdtemp(), clip_text()
    save_as_later(model, folder)
    loaded = CLIPTextModel.from_pretrained(folder)
    return {"loaded": all(map(torch.equal, model.parameters(), loaded.parameters()))}
