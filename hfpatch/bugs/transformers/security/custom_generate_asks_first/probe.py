from __future__ import annotations

import shutil
from pathlib import Path
from typing import Callable

from transformers import GPT2Config, GPT2LMHeadModel

from hfpatch.bugs._shared.probing.hostile import error_of
from hfpatch.bugs.transformers.security._probing import (
    GPT2,
    defined,
    marking,
    model_folder,
    own_module_cache,
    saved_gpt2,
)

EXPECTED = {"a folder's code ran": False, "a folder's code was copied": False, "a repository's code was copied": False}
_COMMIT = "0" * 40


def probe() -> dict[str, bool]:
    folder, cache = saved_gpt2(), model_folder()
    (folder / "custom_generate").mkdir()
    (folder / "custom_generate" / "generate.py").write_text(marking(folder / "marker") + "generate = print\n")
    _add_to_hub_cache(folder, cache / "models--probe--model")
    from_a_folder = _copies(lambda: GPT2LMHeadModel.from_pretrained(str(folder), trust_remote_code=False))
    from_the_hub = False
    # The releases that have file_exists() would look on the Hub itself. They ask before they copy.
    if hasattr(GPT2LMHeadModel, "load_custom_generate") and not defined("generation.utils", "file_exists"):
        model, where = GPT2LMHeadModel(GPT2Config(**GPT2)), {"cache_dir": str(cache), "local_files_only": True}
        from_the_hub = _copies(lambda: model.load_custom_generate("probe/model", trust_remote_code=False, **where))
    return dict(zip(EXPECTED, ((folder / "marker").exists(), from_a_folder, from_the_hub)))


def _add_to_hub_cache(folder: Path, repository: Path) -> None:
    shutil.copytree(folder, repository / "snapshots" / _COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(_COMMIT)


def _copies(load: Callable[[], object]) -> bool:
    with own_module_cache() as modules:
        error_of(load)
    return any(modules.rglob("generate.py"))
