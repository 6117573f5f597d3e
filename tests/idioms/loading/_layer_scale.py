"""A model with a LayerScale, whose parameter is called gamma in timm and DINOv2."""

import torch
from torch import nn
from transformers import PretrainedConfig, PreTrainedModel


class Scale(nn.Module):
    def __init__(self, name="gamma"):
        super().__init__()
        self.register_parameter(name, nn.Parameter(torch.rand(2)))


class Model(PreTrainedModel):
    config_class, base_model_prefix = PretrainedConfig, "body"

    def __init__(self, config, make_scale=Scale):
        super().__init__(config)
        self.linear, self.scale = nn.Linear(2, 2), make_scale()

    def _init_weights(self, module):
        pass
