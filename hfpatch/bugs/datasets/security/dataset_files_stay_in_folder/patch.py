"""The folder builders join each file_name to the folder of the metadata file, whatever it is."""

from __future__ import annotations

import os
from typing import Any, Iterator

from hfpatch.bugs._shared.safe_loading.path_traversal import Fence, is_inside
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    fence = Fence(patch)

    @patch.wrap_when_imported(
        "datasets.packaged_modules.folder_based_builder.folder_based_builder:FolderBasedBuilder._read_metadata"
    )
    def read_metadata(call: Call) -> Any:
        tables = call.proceed()
        # A development build may still have 3.3's builder. That returns one table, and opens only listed files.
        return checked(tables, str(call.metadata_file)) if isinstance(tables, Iterator) else tables

    def checked(tables: Iterator[Any], file: str) -> Iterator[Any]:
        for table in tables:
            fields = [each.name for each in table.schema if "file_name" in f"{each.name} {each.type}"]
            for key, name in _file_names(table.select(fields).to_pydict(), ""):
                path = os.path.normpath(name).replace("\\", "/")
                if "://" in name or "::" in name or not is_inside(os.path.dirname(file), path):
                    raise fence.refusal(file, key, name, "is outside the dataset's folder")
            yield table


def _file_names(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, (dict, list)):
        for inner_key, inner in value.items() if isinstance(value, dict) else ((key, each) for each in value):
            yield from _file_names(inner, inner_key)
    elif isinstance(value, str) and f"_{key}".endswith(("_file_name", "_file_names")):
        yield key, value
