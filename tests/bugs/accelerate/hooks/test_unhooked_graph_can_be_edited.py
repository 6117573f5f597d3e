from types import MethodType

import pytest
import torch
from accelerate import hooks
from torch import fx

from hfpatch.bugs._shared.probing.models import Pair

pytestmark = pytest.mark.needs("unhooked-graph-can-be-edited")


def unhook(module):
    return hooks.remove_hook_from_module(hooks.add_hook_to_module(module, hooks.ModelHook()))


def test_a_forward_of_the_users_stays():
    traced = fx.symbolic_trace(Pair())
    traced.forward = MethodType(lambda self, x: "own", traced)
    assert unhook(traced)(torch.ones(2)) == "own"


def test_an_edit_from_while_it_was_hooked_counts_afterwards():
    traced = hooks.add_hook_to_module(fx.symbolic_trace(lambda x: torch.relu(x)), hooks.ModelHook())
    next(node for node in traced.graph.nodes if node.target is torch.relu).target = torch.neg
    traced.recompile()
    assert hooks.remove_hook_from_module(traced)(torch.ones(1)).item() == -1
