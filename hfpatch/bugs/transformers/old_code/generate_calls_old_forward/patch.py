"""generate() passes keywords that a forward() from before them does not take."""

from __future__ import annotations

import inspect
from typing import Any

from torch import nn
from transformers.generation.utils import GenerationMixin

from hfpatch.bugs.transformers.old_code._classes import is_foreign, on_each_subclass, takes
from hfpatch.patching.handle import Call, Patch

# The model works each of them out by itself, or was never meant to get it.
_DISPENSABLE = ("cache_position", "next_sequence_length", "is_first_iteration")


def apply(patch: Patch) -> None:
    has_hooks = "with_kwargs" in inspect.signature(nn.Module.register_forward_pre_hook).parameters
    patch.only_if(has_hooks, "before torch 2, a hook cannot see keywords")

    def generate(call: Call) -> Any:
        model = call.instance
        if not isinstance(model, nn.Module) or not is_foreign(type(model).forward):
            return call.proceed()
        forward = getattr(model, "_old_forward", model.forward)  # accelerate's hooks stand in its place
        if takes(forward, "**"):
            return call.proceed()
        # A hook sees the call after the user's own hooks and overrides, which may deal with the keywords themselves.
        adapter = _Adapter(frozenset(inspect.signature(forward, follow_wrapped=False).parameters))
        hook = model.register_forward_pre_hook(adapter, with_kwargs=True)
        try:
            return call.proceed()
        finally:
            hook.remove()
            if adapter.has_acted:
                patch.fired()

    wrap = patch.wrap_later(generate)
    is_renamed = "cache" in inspect.signature(GenerationMixin.prepare_inputs_for_generation).parameters

    def cover(cls: Any) -> None:
        """Without such a class generate() has no wrapper, which torch.compile could not trace as one graph."""
        forward, passed = getattr(cls, "forward", None), ("cache_position", "inputs_embeds", *["cache"] * is_renamed)
        if inspect.isfunction(forward) and is_foreign(forward) and not all(takes(forward, name) for name in passed):
            wrap.put_on(GenerationMixin, "generate")

    on_each_subclass(patch, GenerationMixin, cover)

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.__init__")
    def init(call: Call) -> Any:
        cover(type(call.self))  # code may have put its own forward() on one of the library's classes
        return call.proceed()


class _Adapter:
    def __init__(self, accepted: frozenset[str]) -> None:
        self._accepted, self.has_acted = accepted, False

    def __call__(self, model: nn.Module, args: Any, kwargs: dict[str, Any] | None = None) -> Any:
        # torch leaves the keywords out while another thread adds or removes this hook. Each thread has its own.
        if kwargs is None or self._accepted.issuperset(kwargs):
            return None
        self.has_acted, kwargs = True, dict(kwargs)
        if "cache" in kwargs and "cache" not in self._accepted and "past_key_values" in self._accepted:
            cache = kwargs.pop("cache")
            if kwargs.get("past_key_values") is None:
                kwargs["past_key_values"] = cache
        loses_positions = "cache_position" in kwargs and "cache_position" not in self._accepted
        if loses_positions and "Static" in type(kwargs.get("past_key_values")).__name__:
            raise TypeError(f"hfpatch: a static cache needs {type(model).__name__}.forward() to take cache_position")
        unwanted = [name for name in kwargs.keys() - self._accepted if name in _DISPENSABLE or kwargs[name] is None]
        return args, {name: value for name, value in kwargs.items() if name not in unwanted}
