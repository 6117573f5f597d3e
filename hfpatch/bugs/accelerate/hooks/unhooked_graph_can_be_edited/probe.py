"""Hooks and unhooks a traced ReLU, and turns it into a negation."""

import torch
from accelerate import hooks
from torch import fx

EXPECTED = {"output": -1}


def probe() -> object:
    traced = fx.symbolic_trace(lambda x: torch.relu(x))
    hooks.remove_hook_from_module(hooks.add_hook_to_module(traced, hooks.ModelHook()))
    for node in traced.graph.nodes:
        if node.target is torch.relu:
            node.target = torch.neg
    traced.recompile()
    return {"output": traced(torch.ones(1)).item()}
