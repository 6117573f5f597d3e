import importlib

import torch

EXPECTED = True


def probe() -> bool:
    resources = importlib.import_module("accelerate.utils.torch_xla").pkg_resources
    return resources.get_distribution("torch").version.startswith(torch.__version__[:3])
