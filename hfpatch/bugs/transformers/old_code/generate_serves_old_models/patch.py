"""generate() has changed what it expects of a model, and what it offers one."""

from __future__ import annotations

from typing import Any

from transformers.generation.utils import GenerationMixin

from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.bugs.transformers.old_code.generate_serves_old_models import helpers, results, tuple_caches
from hfpatch.bugs.transformers.old_code.generate_serves_old_models.protocol import OldProtocol
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(GenerationMixin, "_sample"), "generate() is built as it was")
    helpers.restore(patch)
    results.keep(patch)
    protocol, mixins = OldProtocol(patch), _Mixins(patch)
    take_tuples = tuple_caches.taker(patch, protocol.is_old)
    patch.overrides.append(mixins)

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.__init__")
    def init(call: Call) -> Any:
        cls = type(call.self)
        if is_foreign(cls):
            mixins.give(cls)
            protocol.adapt(cls)
        take_tuples(cls)
        return call.proceed()


class _Mixins:
    """Every model had GenerationMixin through PreTrainedModel."""

    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        self._bases: dict[type, tuple[type, ...]] = {}

    def give(self, cls: Any) -> None:
        wants_it = hasattr(cls, "prepare_inputs_for_generation") or hasattr(cls, "generate")
        if wants_it and not issubclass(cls, GenerationMixin) and self._patch.written_before("transformers", "4.52.0"):
            self._bases[cls] = cls.__bases__
            cls.__bases__ = (*(each for each in cls.__bases__ if each is not object), GenerationMixin)
            self._patch.fired()

    def undo(self) -> None:
        while self._bases:
            cls, bases = self._bases.popitem()
            cls.__bases__ = bases
