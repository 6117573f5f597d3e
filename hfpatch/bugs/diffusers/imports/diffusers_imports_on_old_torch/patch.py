"""The torchao quantizer names float8 and sub-byte types at its top level, only to compare with them."""

from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    for name in ("float8_e4m3fn", "float8_e5m2", *(f"uint{bits}" for bits in range(1, 8))):
        patch.add(f"torch:{name}", f"torch.{name}", only_for="diffusers.quantizers.torchao.torchao_quantizer")
