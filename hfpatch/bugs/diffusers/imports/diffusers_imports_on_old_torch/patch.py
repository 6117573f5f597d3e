"""The torchao quantizer names float8 and sub-byte types at its top level, only to compare with them.

The pipelines keep one method out of a compiler that this torch does not have.
"""

from types import SimpleNamespace

from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    for name in ("float8_e4m3fn", "float8_e5m2", *(f"uint{bits}" for bits in range(1, 8))):
        patch.add(f"torch:{name}", f"torch.{name}", only_for="diffusers.quantizers.torchao.torchao_quantizer")
    no_compiler = SimpleNamespace(disable=lambda function: function)
    patch.add("torch:compiler", no_compiler, only_for="diffusers.pipelines.pipeline_utils")
