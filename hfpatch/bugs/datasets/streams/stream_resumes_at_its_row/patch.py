"""FormattedExamplesIterable reads a table ahead, and shares the state of the source that has counted it."""

import copy
from typing import Any, Iterator

from hfpatch.patching.handle import Call, Patch

_ROWS = "shard_example_idx"


def apply(patch: Patch) -> None:
    @patch.wrap("datasets.iterable_dataset:FormattedExamplesIterable.__iter__")
    def rows(call: Call) -> Any:
        step = call.self
        return count_rows(call) if _ROWS in (step._state_dict or ()) and step.ex_iterable.iter_arrow else call.proceed()

    def count_rows(call: Call) -> Iterator[Any]:
        state, step = call.self._state_dict, copy.copy(call.self)

        def tables() -> Iterator[Any]:
            for key, table in call.self._iter_arrow():
                state[_ROWS] -= len(table)
                yield key, table

        step._iter_arrow = tables
        for row in call.proceed(self=step):
            state[_ROWS] += 1
            yield row

    @patch.wrap("datasets.iterable_dataset:ArrowExamplesIterable._iter_arrow")
    def tables_from_row(call: Call) -> Iterator[Any]:
        """The source skips whole tables, so the one that was begun is cut in two."""
        source, state = copy.copy(call.self), call.self._state_dict or {}

        def generate_tables(**options: Any) -> Iterator[Any]:
            done = state[_ROWS]
            for key, table in call.self.generate_tables_fn(**options):
                parts = [table.slice(0, done), table.slice(done)] if 0 < done < len(table) else [table]
                if len(parts) > 1:
                    patch.fired()
                done -= len(table)
                yield from ((key, part) for part in parts)

        if state.get(_ROWS):
            source.generate_tables_fn = generate_tables
        yield from call.proceed(self=source)
