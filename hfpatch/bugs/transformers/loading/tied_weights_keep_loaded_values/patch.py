"""from_pretrained() assigns a new parameter to the name that it loads, and leaves the old one under the other names."""

from __future__ import annotations

from collections import defaultdict
from contextvars import ContextVar
from typing import Any, Dict, List, NamedTuple, Tuple

from torch import nn

from hfpatch.bugs._shared.from_pretrained import FROM_PRETRAINED, LOAD_WEIGHTS, FromPretrained, Weights
from hfpatch.bugs._shared.modules import named_modules
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_Places = List[Tuple[Dict[str, Any], str]]  # a module's parameters, and a name in them


class _BrokenTie(NamedTuple):
    places: _Places
    initial: nn.Parameter
    loaded: nn.Parameter


_broken: ContextVar[list[_BrokenTie] | None] = ContextVar("hfpatch_broken_ties", default=None)


def apply(patch: Patch) -> None:
    @patch.wrap(LOAD_WEIGHTS, stage=Weights.SHARED_BIAS)
    def load_weights(call: Call) -> Any:
        ties, result, broken = _ties_in(call.model), call.proceed(), _broken.get()
        for initial, places in ties.items():
            loaded = next((table[name] for table, name in places if table[name] is not initial), None)
            if loaded is not None and broken is not None:
                broken.append(_BrokenTie(places, initial, loaded))
        return result

    @patch.wrap(FROM_PRETRAINED, stage=FromPretrained.OBSERVER)
    def from_pretrained(call: Call) -> Any:
        """Most ties have been mended by now, by the model's own tie_weights()."""
        broken: list[_BrokenTie] = []
        with holding(_broken, broken):
            result = call.proceed()
        for places, initial, loaded in broken:
            for table, name in places:
                if table.get(name) is initial:
                    table[name] = loaded
                    patch.fired()
        return result


def _ties_in(model: nn.Module) -> dict[nn.Parameter, _Places]:
    """A model that was built empty is loaded in another way."""
    places = defaultdict(list)
    for _, module in named_modules(model):
        for name, each in module._parameters.items():
            if each is not None and not each.is_meta:
                places[each].append((module._parameters, name))
    return {each: some for each, some in places.items() if len(some) > 1}
