from __future__ import annotations

import json
from typing import Callable

import torch
from transformers import GPT2LMHeadModel

from hfpatch.bugs._shared.probing.hostile import error_of
from hfpatch.bugs.transformers.security._probing import defined, saved_gpt2

EXPECTED = {"loads from a sub-folder": True, "loads from outside": False, "resumes from outside": False}


def probe() -> dict[str, bool]:
    sharded = defined("modeling_utils", "load_sharded_checkpoint") or defined(
        "trainer_utils", "load_sharded_checkpoint"
    )
    return {
        "loads from a sub-folder": _loads("shards", GPT2LMHeadModel.from_pretrained),
        "loads from outside": _loads("../other", GPT2LMHeadModel.from_pretrained),
        "resumes from outside": _loads("../other", lambda folder: sharded(torch.nn.Identity(), folder, strict=False)),
    }


def _loads(place: str, load: Callable[[str], object]) -> bool:
    folder = saved_gpt2()
    [weights] = [*folder.glob("*.safetensors"), *folder.glob("*.bin")]
    (folder / place).mkdir()
    weights.rename(folder / place / weights.name)
    index = {"metadata": {}, "weight_map": {"transformer.wte.weight": f"{place}/{weights.name}"}}
    (folder / f"{weights.name}.index.json").write_text(json.dumps(index))
    return error_of(lambda: load(str(folder))) is None
