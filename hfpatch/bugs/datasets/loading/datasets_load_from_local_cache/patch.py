"""fsspec names two protocols for the local disk, and datasets takes any answer but "file" for a remote one.

Only the code that builds a dataset is told otherwise. There the mistake ends in an error; elsewhere scripts rely on it.
"""

from typing import Any

import fsspec
from datasets import data_files, filesystems
from fsspec.implementations.local import LocalFileSystem

from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    def is_remote_filesystem(fs: Any) -> bool:
        remote = filesystems.is_remote_filesystem(fs)
        if remote and isinstance(fs, LocalFileSystem):
            patch.fired()
            return False
        return remote

    def get_fs_token_paths(*args: Any, **kwargs: Any) -> Any:
        """The first versions that look for data files through fsspec add text to the protocol."""
        fs, *rest = fsspec.get_fs_token_paths(*args, **kwargs)
        if isinstance(fs, LocalFileSystem):
            fs = type(fs)(*fs.storage_args, **{**fs.storage_options, "skip_instance_cache": True})  # not the shared one
            fs.protocol = "file"
        return (fs, *rest)

    patch.replace("datasets.builder:is_remote_filesystem", is_remote_filesystem)
    if hasattr(data_files, "get_fs_token_paths"):
        patch.replace("datasets.data_files:get_fs_token_paths", get_fs_token_paths)
