"""FormattedExamplesIterable reads a table ahead, and shares the state of the source that has counted it."""

import copy
import weakref
from typing import Any, Iterator

from datasets import iterable_dataset

from hfpatch.bugs.datasets._version import RELEASE
from hfpatch.patching.handle import Call, Patch

_ROWS = "shard_example_idx"


def apply(patch: Patch) -> None:
    @patch.wrap("datasets.iterable_dataset:FormattedExamplesIterable.__iter__")
    def rows(call: Call) -> Any:
        source = call.self.ex_iterable
        is_counted = call.self._state_dict and (_ROWS in call.self._state_dict or _is_joined(source))
        return count_rows(call) if is_counted and source.iter_arrow else call.proceed()

    def count_rows(call: Call) -> Iterator[Any]:
        own, step = call.self._state_dict, copy.copy(call.self)
        state = own

        def tables() -> Iterator[Any]:
            nonlocal state
            for key, table in call.self._iter_arrow():
                state = _counting(call.self.ex_iterable, own)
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

    if hasattr(iterable_dataset, "ShuffledDataSourcesArrowExamplesIterable"):
        patch.wrap("datasets.iterable_dataset:ShuffledDataSourcesArrowExamplesIterable._iter_arrow")(tables_from_row)
    if RELEASE >= (5,):
        _keep_counting_after_a_resume(patch)


def _keep_counting_after_a_resume(patch: Patch) -> None:
    """Loading gives the iterable a new state, and the dataset goes on reporting the one that it held before."""
    resuming: Any = weakref.WeakValueDictionary()  # by the id of the state that each is to load

    @patch.wrap("datasets.iterable_dataset:IterableDataset._prepare_ex_iterable_for_iteration")
    def prepare(call: Call) -> Any:
        if start := call.self._starting_state_dict:
            resuming[id(start.get("examples_iterable"))] = call.self
        return call.proceed()

    @patch.wrap("datasets.iterable_dataset:_BaseExamplesIterable.load_state_dict")
    def load(call: Call) -> Any:
        before, dataset = call.self._state_dict, resuming.get(id(call.state_dict))
        loaded = call.proceed()
        if dataset is not None and dataset._state_dict.get("examples_iterable") is before:
            dataset._state_dict["examples_iterable"] = call.self._state_dict
            patch.acted()
        return loaded


def _is_joined(source: Any) -> bool:
    return type(source).__name__ == "VerticallyConcatenatedMultiSourcesExamplesIterable"


def _counting(source: Any, state: Any) -> Any:
    """The state of the source that is being read. If that counts no rows, one that nobody reads."""
    while _is_joined(source):
        number = state["ex_iterable_idx"]
        if number >= len(source.ex_iterables):  # two passes at once share the state, and both advance it
            break
        source, state = source.ex_iterables[number], state["ex_iterables"][number]
    return state if _ROWS in state else {_ROWS: 0}
