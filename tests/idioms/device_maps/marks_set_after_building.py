"""Parameters could not have attributes, nor buffers be non-persistent, while empty. So a model marks them later."""

import torch
from accelerate import init_empty_weights
from accelerate.utils import modeling
from torch import nn

REACHES = ["parameters-may-have-attributes", "empty-weights-take-any-buffer"]


def run():
    with init_empty_weights(include_buffers=True):
        model = nn.BatchNorm1d(2)
    model._non_persistent_buffers_set.add("num_batches_tracked")
    modeling.set_module_tensor_to_device(model, "bias", "cpu", value=torch.ones(2))
    model.bias.no_weight_decay = True
    return {name: str(each.device) for name, each in model.state_dict().items()}, model.bias
