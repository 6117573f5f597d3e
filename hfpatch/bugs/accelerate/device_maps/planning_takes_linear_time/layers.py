"""get_max_layer_size() for the planner's queue, which it asks about again and again."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

from torch import nn

from hfpatch.bugs.accelerate._version import RELEASE


class LargestLayers:
    """For one run of the planner."""

    def __init__(self) -> None:
        self.tied_names: str | None = None  # in one string; None where the planner takes its queue out of order
        self._known: dict[str, tuple[Any, str]] = {}

    def of(self, queue: Sequence[tuple[str, Any]], sizes: Mapping[str, Any], no_split: Any) -> tuple[Any, list[str]]:
        def largest_in(name: str, part: Any) -> tuple[Any, str]:
            if not isinstance(part, nn.Module) or not part._modules or type(part).__name__ in no_split:
                return sizes[name], name
            # A module's second name has no size.
            found = [largest_in(f"{name}.{key}", each) for key, each in part._modules.items() if each is not None]
            return max(found) if found else (sizes[name], name)

        for name, part in queue:
            if name not in self._known:
                self._known[name] = largest_in(name, part)
        size = max((self._known[name][0] for name, _ in queue), default=0)
        entries = [name for name, _ in queue if self._known[name][0] == size]
        return size, [self._known[name][1] for name in self._last_to_go(entries, queue)]

    def _last_to_go(self, entries: list[str], queue: Sequence[tuple[str, Any]]) -> list[str]:
        """The planner strikes names off its list at each step, and only asks whether any is left."""
        tied = self.tied_names
        if tied is None:
            return entries
        position = {name: number for number, (name, _) in enumerate(queue)}
        # It may take an entry with a tied weight out of turn, and then strikes nothing.
        skipped = {name for name in position if name in tied} if tied else set()
        if RELEASE >= (0, 19):
            in_turn = [name for name in entries if name not in skipped]
            return [*skipped.intersection(entries), *in_turn[-1:]]
        lengths = {len(name) for name in position}  # "h.1" also strikes "h.10"
        struck_by = {name: position.keys() & {name[:length] for length in lengths} for name in entries}
        uncertain = {name for name in entries if not skipped.isdisjoint(struck_by[name])}
        turns = {name: min(map(position.__getitem__, struck_by[name])) for name in entries if name not in uncertain}
        return [*uncertain, *([max(turns, key=turns.__getitem__)] if turns else [])]
