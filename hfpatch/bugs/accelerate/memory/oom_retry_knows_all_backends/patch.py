"""find_executable_batch_size() knows only CUDA's and the CPU's words for running out of memory."""

from hfpatch.patching.handle import Call, Patch

_MESSAGES = (
    *(f"{backend} out of memory." for backend in ("HIP", "XPU", "NPU", "MLU", "MUSA")),
    "MPS backend out of memory",
    "MODULE:PT_DEVMEM Allocation failed",  # HPU
)


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.memory:should_reduce_batch_size")
    def should_reduce_batch_size(call: Call) -> bool:
        if call.proceed():
            return True
        exception = call.exception
        plain = isinstance(exception, RuntimeError) and len(exception.args) == 1
        if plain and any(message in str(exception) for message in _MESSAGES):
            patch.fired()
            return True
        return False
