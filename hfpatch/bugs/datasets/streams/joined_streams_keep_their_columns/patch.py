"""The join of Arrow tables appends each column to the stream's own table, and not to the joined one."""

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("datasets.iterable_dataset:HorizontallyConcatenatedMultiSourcesExamplesIterable.iter_arrow")
    def iter_arrow(call: Call) -> Any:
        tables = call.proceed()
        if tables is None or len(call.self.ex_iterables) < 2:
            return tables
        patch.acted()
        return None
