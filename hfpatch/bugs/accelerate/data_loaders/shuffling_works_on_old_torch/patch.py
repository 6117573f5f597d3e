"""The module of the loaders calls torch.get_default_device()."""

from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    patch.add("torch:get_default_device", lambda: "cpu", only_for="accelerate.data_loader")
