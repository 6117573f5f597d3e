import json
import os
import tempfile
from typing import Any

import torch

EXPECTED = {
    "metadata": {"total_size": 1200},
    "weight_map": {
        "0.weight": "model-00001-of-00002.safetensors",
        "1.weight": "model-00001-of-00002.safetensors",
        "2.weight": "model-00002-of-00002.safetensors",
    },
}


def probe() -> Any:
    from accelerate import Accelerator

    folder = tempfile.mkdtemp()
    model = torch.nn.Sequential(*(torch.nn.Linear(10, 10, bias=False) for _ in range(3)))
    Accelerator().save_model(model, folder, max_shard_size=900)
    with open(os.path.join(folder, "model.safetensors.index.json")) as file:
        return json.load(file)
