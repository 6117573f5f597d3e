"""Forward hooks for what inv_freq cannot say. In a pickle each is a graph of torch's own, which computes the same."""

from __future__ import annotations

import copy
from inspect import signature
from typing import Any, Callable

import torch

from hfpatch.bugs.transformers.later_files._configs import is_compiling
from hfpatch.bugs.transformers.later_files.rope_follows_later_config import frequencies


class _Hook:
    def compute(self, inputs: Any, output: Any) -> Any:
        """It also runs on the proxies of torch.fx, so it cannot branch on a tensor."""
        raise NotImplementedError

    def __call__(self, module: Any, inputs: Any, output: Any) -> Any:
        return self.compute(inputs, output)

    def __deepcopy__(self, memo: dict[int, Any]) -> _Hook:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        from torch import fx

        graph = fx.Graph()  # symbolic_trace() would patch torch.nn.Module for all threads
        tracer = fx.proxy.GraphAppendingTracer(graph)
        _, inputs, output = (fx.Proxy(graph.placeholder(name), tracer) for name in ("module", "inputs", "output"))
        graph.output(tuple(each.node for each in self.compute(inputs, output)))
        return copy.copy, (fx.GraphModule(torch.nn.Module(), graph),)


class Amplified(_Hook):
    def __init__(self, gain: float) -> None:
        self.gain = gain

    def compute(self, inputs: Any, output: Any) -> Any:
        return output[0] * self.gain, output[1] * self.gain


class ForLongTexts(_Hook):
    """A text that is longer than those of training gets other frequencies."""

    def __init__(self, rope: frequencies.Rope, module: Any, report: Callable[[], object]) -> None:
        self.rope, self.report = rope, report
        self.is_interleaved = type(module).__name__.startswith("Cohere")
        self.takes_positions = "position_ids" in signature(module.forward).parameters

    def __call__(self, module: Any, inputs: Any, output: Any) -> Any:
        if self.takes_positions and len(inputs) < 2:  # a hook sees no keywords, and the library passes none
            return output
        if is_compiling():  # a branch on the length would break the graph
            return self.compute(inputs, output)
        length = int(inputs[1].max()) + 1 if self.takes_positions else output[0].shape[-2]
        if length <= self.rope.switches_at:
            return output
        self.report()
        return self.compute(inputs, output)

    def compute(self, inputs: Any, output: Any) -> Any:
        cos, gain = output[0], frequencies.attention_factor(self.rope)
        positions = (inputs[1] if self.takes_positions else cos.new_ones(cos.shape[-2]).long().cumsum(0) - 1).float()
        angles = positions.unsqueeze(-1) * frequencies.for_length(self.rope, positions.max() + 1)
        angles = angles.repeat_interleave(2, -1) if self.is_interleaved else torch.cat((angles, angles), -1)
        return tuple((each * gain).view_as(cos).to(cos) for each in (angles.cos(), angles.sin()))
