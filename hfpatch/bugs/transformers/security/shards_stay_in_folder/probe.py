from __future__ import annotations

import json

from transformers import GPT2LMHeadModel

from hfpatch.bugs.transformers.security._probing import saved_gpt2
from hfpatch.patching.probing.hostile import error_of

EXPECTED = {"loads from a sub-folder": True, "loads from outside": False}


def probe() -> dict[str, bool]:
    return {"loads from a sub-folder": _loads("shards"), "loads from outside": _loads("../other")}


def _loads(place: str) -> bool:
    folder = saved_gpt2()
    [weights] = [*folder.glob("*.safetensors"), *folder.glob("*.bin")]
    (folder / place).mkdir()
    weights.rename(folder / place / weights.name)
    index = {"metadata": {}, "weight_map": {"transformer.wte.weight": f"{place}/{weights.name}"}}
    (folder / f"{weights.name}.index.json").write_text(json.dumps(index))
    return error_of(lambda: GPT2LMHeadModel.from_pretrained(str(folder))) is None
