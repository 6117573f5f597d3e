"""The block size that get_balanced_memory() finds by comparing each name of a model with every other."""

from __future__ import annotations

from typing import Any, Iterable, Mapping

from torch import nn

from hfpatch.bugs.accelerate._version import RELEASE


def block_size(modules: Mapping[str, nn.Module], sizes: Mapping[str, Any], no_split: Iterable[str]) -> float:
    """The mean of the innermost modules, or the largest of the first module of each no-split class."""
    wanted, firsts = set(no_split), [0]
    for name in sizes if wanted else ():
        if name and name in modules and type(modules[name]).__name__ in wanted:
            wanted.remove(type(modules[name]).__name__)
            firsts.append(sizes[name])
            if not wanted:
                break
    inner = _with_children(list(sizes))
    innermost = set(inner).difference(_with_children(inner))
    return max(*firsts, int(sum(sizes[name] for name in innermost) / max(len(innermost), 1)))


def _with_children(names: list[str]) -> list[str]:
    if RELEASE >= (0, 19):
        return ["", *({name.rpartition(".")[0] for name in names} - {""})]
    # To these versions "h.10" is a child of "h.1".
    ordered = sorted(names)
    return [name for name, following in zip(ordered, ordered[1:]) if following.startswith(name)]
