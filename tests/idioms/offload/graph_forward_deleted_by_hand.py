"""After it has removed the hooks of a traced model, a quantization script drops the stale forward() itself."""

import torch
from accelerate import hooks
from torch import fx

REACHES = ["unhooked-graph-can-be-edited"]


def run():
    traced = fx.symbolic_trace(lambda x: torch.relu(x))
    hooks.remove_hook_from_module(hooks.add_hook_to_module(traced, hooks.ModelHook()))
    if "forward" in vars(traced):
        del traced.forward
    next(node for node in traced.graph.nodes if node.target is torch.relu).target = torch.neg
    traced.recompile()
    return traced(torch.ones(2))
