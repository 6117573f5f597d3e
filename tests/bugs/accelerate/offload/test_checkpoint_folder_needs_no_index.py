import json
from pathlib import Path

import pytest
import torch
from accelerate import load_checkpoint_in_model
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.accelerate._probe_checkpoints import saved

pytestmark = pytest.mark.needs("checkpoint-folder-needs-no-index")


def test_an_index_comes_first():
    layer, loaded = nn.Linear(2, 2), nn.Linear(2, 2)
    path = Path(saved(layer, "shard.bin")).parent
    (path / "model.index.json").write_text(json.dumps({"weight_map": {"weight": "shard.bin"}}))
    (path / "model.safetensors").write_text("not to be read")
    load_checkpoint_in_model(loaded, path)
    assert torch.equal(loaded.weight, layer.weight)


def test_an_empty_folder_is_refused():
    with pytest.raises(ValueError, match="is not a folder containing"):
        load_checkpoint_in_model(nn.Linear(2, 2), folder())
