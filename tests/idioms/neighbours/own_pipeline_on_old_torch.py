"""A script gives torch the types that diffusers names, and loads a model with a pipeline class from its own file."""

import os
import tempfile
import types
from pathlib import Path

import torch

REACHES = ["diffusers-imports-on-old-torch", "pipeline-code-needs-trust"]
NEEDS = ["diffusers-imports-on-old-torch"]
MAY_HEAR = ["hfpatch.status() lists them"]  # as a library is first imported
_CODE = """
from diffusers import DiffusionPipeline

class Mine(DiffusionPipeline):
    def __init__(self, scheduler):
        super().__init__()
        self.register_modules(scheduler=scheduler)
"""


def run():
    for name in ("float8_e4m3fn", "float8_e5m2", *(f"uint{bits}" for bits in range(1, 8))):
        setattr(torch, name, torch.uint8)
    torch.compiler = types.SimpleNamespace(disable=lambda function: function)
    os.environ["HF_MODULES_CACHE"] = tempfile.mkdtemp()
    from diffusers import DDPMScheduler, DiffusionPipeline

    DDPMScheduler().save_pretrained("model/scheduler")
    Path("model/model_index.json").write_text('{"_class_name": "Mine", "scheduler": ["diffusers", "DDPMScheduler"]}')
    Path("mine.py").write_text(_CODE)
    return type(DiffusionPipeline.from_pretrained("model", custom_pipeline="mine.py", low_cpu_mem_usage=False)).__name__
