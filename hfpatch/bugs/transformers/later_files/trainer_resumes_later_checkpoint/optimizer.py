"""Fits a later version's optimizer state to this run's optimizer. torch matches parameters by their place alone."""

from __future__ import annotations

import re
from typing import Any, List

import torch

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._configs import is_the_librarys
from hfpatch.bugs.transformers.later_files._versions import series
from hfpatch.bugs.transformers.later_files.trainer_resumes_later_checkpoint.checkpoint import Checkpoint
from hfpatch.patching.handle import Call

Groups = List[List[Any]]  # of parameters

_UNDECAYED = re.compile(r"bias|layernorm|rmsnorm|(^|[._])norm($|\.)")
# By class: the version that changed the order in which it defines these layers, and their order since.
_REORDERED = {
    "LlamaMLP": ((4, 31), ("up_proj", "down_proj")),
    "SiglipEncoderLayer": ((4, 51), ("layer_norm1", "self_attn", "layer_norm2", "mlp")),
    "RobertaEmbeddings": ((5, 0), ("token_type_embeddings", "position_embeddings")),
    "XLMRobertaEmbeddings": ((5, 0), ("token_type_embeddings", "position_embeddings")),
}


def groups_of(optimizer: Any) -> Groups:
    return [list(each["params"]) for each in optimizer.param_groups]


def arrange(optimizer: Any, groups: Groups) -> None:
    """A parameter's state follows it."""
    for group, parameters in zip(optimizer.param_groups, groups):
        group["params"][:] = parameters


def load_fitted(load: Call, built: Groups, model: torch.nn.Module, checkpoint: Checkpoint) -> Any:
    """`built` are the groups that Trainer has made. Where that changes the weight decay, the later ones stay."""
    optimizer, saved = load.self, load.state_dict.get("param_groups", ())
    later, sizes = _as_later(built, model), [len(each["params"]) for each in saved]
    as_saved = next((each for each in (built, later) if list(map(len, each)) == sizes), None)
    if as_saved is None:  # torch says that it does not fit
        return load.proceed()
    has_decay = saved[0].get("weight_decay") != saved[-1].get("weight_decay")
    stays = later if has_decay and (as_saved is later or checkpoint.note.get("regrouped")) else built
    if checkpoint.version > RELEASE:
        as_saved = [_in_later_order(each, model, checkpoint) for each in as_saved]
        _check_shapes(load.state_dict, as_saved, model, checkpoint)
        on_cpu = any(each.device.type == "cpu" for group in built for each in group)
        saved = [_with_own_settings(*each, on_cpu) for each in zip(saved, optimizer.param_groups)]
    arrange(optimizer, as_saved)
    try:
        return load.proceed(state_dict={**load.state_dict, "param_groups": saved})
    finally:
        arrange(optimizer, stays)


def _as_later(built: Groups, model: torch.nn.Module) -> Groups:
    """Trainer makes one group with weight decay and one without. Later versions put more into the second."""
    if len(built) != 2:
        return built
    decayed, spared = ({id(each) for each in group} for group in built)
    later: Groups = [[], []]
    for name, each in model.named_parameters():
        if id(each) in decayed or id(each) in spared:
            later[id(each) in spared or bool(_UNDECAYED.search(name.lower()))].append(each)
    return later


def _in_later_order(parameters: list[Any], model: torch.nn.Module, checkpoint: Checkpoint) -> list[Any]:
    places = {id(each): place for place, each in enumerate(parameters)}
    ordered = list(parameters)
    for module in model.modules():
        first, names = _REORDERED.get(type(module).__name__, ((), ()))
        if RELEASE < first <= checkpoint.version and is_the_librarys(type(module)):
            later = [each for name in names for each in getattr(module, name).parameters() if id(each) in places]
            for place, each in zip(sorted(places[id(each)] for each in later), later):
                ordered[place] = each
    return ordered


def _check_shapes(saved: dict[str, Any], groups: Groups, model: torch.nn.Module, checkpoint: Checkpoint) -> None:
    """The file has no names, and torch would load moments of any shape. torch's Adam keeps the parameter's."""
    for group, parameters in zip(saved["param_groups"], groups):
        for number, parameter in zip(group["params"], parameters) if "amsgrad" in group else ():
            moment = saved["state"].get(number, {}).get("exp_avg")
            if moment is not None and moment.shape != parameter.shape:
                name = next((name for name, each in model.named_parameters() if each is parameter), "a parameter")
                raise checkpoint.refusal("an optimizer with its parameters in another order", f"the state of {name}")


def _with_own_settings(saved: dict[str, Any], own: dict[str, Any], on_cpu: bool) -> dict[str, Any]:
    lacks_kernel = saved.get("fused") and on_cpu and series(torch.__version__) < (2, 4)
    # Without hfpatch, this run's checkpoints go on in transformers' own AdamW.
    for_default = {"correct_bias": True} if RELEASE < (4, 32) and "amsgrad" in saved else {}
    return {**for_default, **own, **saved, **({"fused": own.get("fused")} if lacks_kernel else {})}
