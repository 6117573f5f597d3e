import re

import pytest
import torch

from hfpatch.bugs._shared.probing.folders import folder
from tests import gpus

pytestmark = pytest.mark.needs("from-pretrained-explains-budget")


def test_the_model_loads_with_the_bytes_that_it_names():
    model, path = gpus.gpt2(), folder()
    model.config.save_pretrained(path)
    torch.save(model.state_dict(), f"{path}/pytorch_model.bin")
    with pytest.raises(ValueError, match="offload_folder") as caught:
        type(model).from_pretrained(path, device_map="auto", max_memory={"cpu": 80_000})
    [more] = re.findall(r"max_memory\['cpu'\] gets (\d+) bytes more", str(caught.value))
    loaded = type(model).from_pretrained(path, device_map="auto", max_memory={"cpu": 80_000 + int(more)})
    assert gpus.devices(loaded) == ["cpu"]
