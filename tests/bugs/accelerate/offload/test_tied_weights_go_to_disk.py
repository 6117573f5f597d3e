import pytest
import torch
from accelerate import dispatch_model, load_checkpoint_in_model

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.accelerate._probe_checkpoints import saved
from tests import gpus
from tests.stack import here

pytestmark = pytest.mark.needs("tied-weights-go-to-disk")


def test_a_language_model_with_its_embedding_on_the_disk():
    model, ids, offloaded = gpus.gpt2().eval(), torch.arange(4)[None], folder()
    device_map, loaded = {**dict.fromkeys(gpus.SPLIT, "disk"), "transformer.h.0": "cpu"}, gpus.gpt2().eval()
    load_checkpoint_in_model(loaded, saved(model), device_map, offloaded)
    loaded.tie_weights()
    assert torch.equal(dispatch_model(loaded, device_map, offload_dir=offloaded)(ids).logits, model(ids).logits)
    assert "tied-weights-go-to-disk" in here.fired()
