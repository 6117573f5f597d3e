"""Remote code takes dtype= in its constructor, by name or among **kwargs, and loads its weights in float32."""

import torch
from transformers import PretrainedConfig

from tests.idioms.harness.calls import count
from tests.idioms.loading._layer_scale import Model, Scale

REACHES = ["from-pretrained-takes-dtype", "config-hands-on-dtype"]


class Named(Model):
    def __init__(self, config, dtype=None):
        count("constructor")
        super().__init__(config, lambda: Scale("factor"))
        self.cache_dtype = dtype


class Open(Named):
    def __init__(self, config, **kwargs):
        super().__init__(config, kwargs.get("dtype"))


def run():
    Named(PretrainedConfig()).save_pretrained("model")
    models = [cls.from_pretrained("model", dtype=torch.bfloat16) for cls in (Named, Open)]
    return [(model, model.cache_dtype) for model in models]
