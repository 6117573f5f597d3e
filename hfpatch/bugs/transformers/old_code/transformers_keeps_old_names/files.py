"""Small functions of transformers.utils."""

from __future__ import annotations

import contextlib
import tempfile
from typing import Any, ContextManager
from urllib.parse import urlparse

from transformers import utils


def is_remote_url(url_or_filename: str) -> bool:
    return urlparse(url_or_filename).scheme in ("http", "https")


def get_file_from_repo(path_or_repo: Any, filename: str, cache_dir: Any = None, **options: Any) -> str | None:
    """None for a file that is not there."""
    options.setdefault("token", options.pop("use_auth_token", None))
    options.pop("resume_download", None)
    tolerated = ("gated_repo", "missing_entries", "connection_errors")
    options.update({f"_raise_exceptions_for_{each}": False for each in tolerated})
    return utils.cached_file(path_or_repo, filename, cache_dir=cache_dir, **options)


def working_or_temp_dir(working_dir: Any, use_temp_dir: bool = False) -> ContextManager[Any]:
    return tempfile.TemporaryDirectory() if use_temp_dir else contextlib.nullcontext(working_dir)


def send_example_telemetry(*args: Any, **kwargs: Any) -> None:
    """It told Hugging Face which example was run, and gave the script nothing."""


def move_cache(*args: Any, **kwargs: Any) -> None:
    """It converted the download cache of versions before 4.22. Such files are now downloaded again."""


def torch_required(function: Any) -> Any:
    return function


def is_torch_tpu_available(check_device: bool = True) -> bool:
    return utils.is_torch_xla_available(check_is_tpu=check_device)
