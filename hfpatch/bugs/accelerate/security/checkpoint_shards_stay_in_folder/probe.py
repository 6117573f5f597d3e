from __future__ import annotations

import json
from pathlib import Path

import torch
from accelerate.utils import load_checkpoint_in_model

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.hostile import error_of

EXPECTED = {"loads from a sub-folder": True, "loads from outside": False}


def probe() -> dict[str, bool]:
    return {"loads from a sub-folder": _loads("shards"), "loads from outside": _loads("../other")}


def _loads(place: str) -> bool:
    checkpoint, model = Path(folder(), "model"), torch.nn.Linear(1, 1, bias=False)
    checkpoint.mkdir()
    (checkpoint / place).mkdir()
    torch.save({"weight": torch.full((1, 1), 7.0)}, checkpoint / place / "shard.bin")
    (checkpoint / "model.index.json").write_text(json.dumps({"weight_map": {"weight": f"{place}/shard.bin"}}))
    error_of(lambda: load_checkpoint_in_model(model, str(checkpoint), device_map={"": "cpu"}))
    return model.weight.item() == 7
