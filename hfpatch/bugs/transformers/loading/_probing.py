"""A model small enough to build in no time. Importing a real architecture takes longer than all these probes."""

from __future__ import annotations

from typing import Any

import torch
from transformers import PretrainedConfig, PreTrainedModel

from hfpatch.bugs._shared.probing.folders import folder


class Config(PretrainedConfig):
    model_type = "probe"


class Model(PreTrainedModel):
    config_class = Config
    base_model_prefix = "body"
    _no_split_modules = ()

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.linear = torch.nn.Linear(2, 2)
        for name in getattr(config, "extra", ()):
            self.register_parameter(name, torch.nn.Parameter(torch.zeros(1)))
        if getattr(config, "broken", False):
            raise ValueError("a mistake in the config")
        self.post_init()

    def _init_weights(self, module: torch.nn.Module) -> None:
        pass


def saved(model: Model | None = None, **options: Any) -> str:
    path = folder()
    (model or Model(Config())).save_pretrained(path, **options)
    return path
