"""Scripts put the removed names back before they import an old library, and theirs must be the ones that it uses."""

import sys
import types

import huggingface_hub
import pyarrow
from packaging.version import parse

REACHES = [
    "accelerate-needs-no-pkg-resources",
    "wandb-needs-no-pkg-resources",
    "datasets-imports-on-new-pyarrow",
    "diffusers-imports-on-new-hub",
    "sentence-transformers-takes-new-hub",
]
NEEDS = ["accelerate-needs-no-pkg-resources", "diffusers-imports-on-new-hub"]
MAY_HEAR = ["hfpatch.status() lists them"]  # as a library is first imported


def run():
    own = sys.modules["pkg_resources"] = types.ModuleType("pkg_resources")
    own.parse_version = parse
    own.get_distribution = lambda name: f"my own {name}"
    huggingface_hub.cached_download = huggingface_hub.hf_hub_download
    pyarrow.PyExtensionType = pyarrow.ExtensionType

    import datasets
    import wandb
    from accelerate.utils import torch_xla
    from diffusers.utils import dynamic_modules_utils
    from sentence_transformers import util

    return [
        torch_xla.pkg_resources.get_distribution("torch"),
        [each.cached_download is huggingface_hub.hf_hub_download for each in (util, dynamic_modules_utils)],
        datasets.Dataset.from_dict({"n": [1, 2]})["n"],
        wandb.__version__,
    ]
