"""The part of a model in which find_tied_parameters() can find anything."""

from __future__ import annotations

from torch import nn

from hfpatch.bugs._shared.modules import copy_of, tensor_at
from hfpatch.bugs.accelerate._tied_weights import tied_groups


def tied_parts(model: nn.Module) -> nn.Module:
    """A tree of plain modules with only the tied parameters, under their names and in their order."""
    tied = {id(tensor_at(model, group[0])) for group in tied_groups(model, same_object=True)}
    done: dict[int, nn.Module | None] = {}

    def prune(module: nn.Module) -> nn.Module | None:
        if id(module) not in done:
            parameters = {name: each for name, each in module._parameters.items() if id(each) in tied}
            children = {name: prune(each) for name, each in module._modules.items() if each is not None}
            children = {name: each for name, each in children.items() if each is not None}
            kept = parameters or children
            done[id(module)] = copy_of(nn.Module(), _parameters=parameters, _modules=children) if kept else None
        return done[id(module)]

    found = prune(model) if tied else None
    return nn.Module() if found is None else found
