"""Which packages go back to the day, and which stay as they are installed."""

from __future__ import annotations

import re
import sys

# Hugging Face's, in the order in which they get their way. Before these releases, the name was another project's.
LIBRARIES = {
    **dict.fromkeys(("transformers", "accelerate", "peft"), ""),
    "datasets": ">=1",
    **dict.fromkeys(("huggingface-hub", "trl", "diffusers", "sentence-transformers", "tokenizers", "safetensors"), ""),
    "evaluate": ">=0.1",
    **dict.fromkeys(("optimum", "timm", "hf-xet"), ""),
    "kernels": ">=0.2",
}
# Earlier releases cannot load an adapter, or evaluate GPT-2, and people installed peft from git instead.
UNLESS_NAMED = {"peft": ">=0.3"}

# Known by name, so that none is downloaded to find out. Any other is known by its wheel.
BUILT_ON_TORCH = (
    *(
        "torch",
        "torchvision",
        "torchaudio",
        "torchtext",
        "torchcodec",
        "torchao",
        "torch-xla",
        "torch-npu",
        "functorch",
    ),
    *("torch-scatter", "torch-sparse", "torch-cluster", "triton", "pytorch-triton", "pytorch-triton-rocm", "xformers"),
    *("flash-attn", "flashinfer-python", "bitsandbytes", "deepspeed", "apex", "transformer-engine", "vllm", "sglang"),
    *("auto-gptq", "autoawq", "autoawq-kernels", "gptqmodel", "exllamav2", "mamba-ssm", "causal-conv1d", "natten"),
    *("mmcv", "mmcv-full", "pytorch3d", "detectron2", "fbgemm-gpu", "intel-extension-for-pytorch"),
)
_FOR_CUDA = re.compile(r"nvidia-(?!ml-py).*|cuda-.*|.*-(cu|cuda)\d+x?(-.*)?")

# They have imported what they need before a script's first line, so that stays wherever it fits.
HOSTS = ("torch", "ipykernel")
OF_HFPATCH = ("packaging", "pyyaml", "wrapt", "resolvelib", "tomli", "uv")

# What hfpatch needs, and the first releases that work on a Python although older ones would install there.
_FLOORS = {
    (3, 8): {"packaging": ">=20.0", "pyyaml": ">=5.1", "wrapt": ">=1.11", "resolvelib": ">=0.8.1"},
    (3, 11): {"dill": ">=0.3.6", "wrapt": ">=1.14"},
    (3, 12): {"setuptools": ">=66.1", "six": ">=1.16", "urllib3": ">=1.26.5", "typing-extensions": ">=4.6"},
    (3, 14): {"attrs": ">=24.2", "dill": ">=0.4.0", "multiprocess": ">=0.70.18"},
}
FLOORS = {name: it for python, floors in _FLOORS.items() if sys.version_info >= python for name, it in floors.items()}
# An earlier release fails beside today's of the other package, and its metadata does not say so.
FLOORS_BESIDE = {"pyarrow-hotfix": ("pyarrow", ">=0.7")}


def stays_by_name(name: str) -> bool:
    return name in BUILT_ON_TORCH or bool(_FOR_CUDA.fullmatch(name))


def is_part_of_torch(name: str) -> bool:
    """A build of torch brings those of them that it needs."""
    return "triton" in name or bool(_FOR_CUDA.fullmatch(name))
