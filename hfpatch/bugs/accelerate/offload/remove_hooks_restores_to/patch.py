"""dispatch_model()'s guards on to() and cuda() outlive the hooks, and those of a copy move the original."""

from typing import Any

from accelerate import big_modeling

from hfpatch.patching.handle import Call, Patch

_GUARDED = ("to", "cuda", "npu", "mlu", "xpu")


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.hooks:remove_hook_from_module")
    def remove_hook_from_module(call: Call) -> Any:
        module = call.module
        own = vars(module)
        guards = {name: own[name] for name in _GUARDED if _is_guard(own.get(name))}
        for name, method in guards.items():
            while _is_guard(method):  # one for each time that it was dispatched
                method = method.__wrapped__
            del own[name]
            # Not the class's method, which in a copy is still bound to the original: the user's own comes back.
            if getattr(method, "__func__", method) is not getattr(type(module), name, None):
                own[name] = method
        if guards:
            patch.acted()  # it matters only if the model is copied
        return call.proceed()


def _is_guard(method: Any) -> bool:
    return getattr(method, "__globals__", None) is vars(big_modeling)
