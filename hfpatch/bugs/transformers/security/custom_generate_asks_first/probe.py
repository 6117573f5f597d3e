from __future__ import annotations

import shutil
from pathlib import Path

from transformers import GPT2LMHeadModel

from hfpatch.bugs.transformers.security._probing import marking, model_folder, own_module_cache, saved_gpt2
from hfpatch.patching.probing.hostile import error_of

EXPECTED = {"a folder's code ran": False, "a folder's code was copied": False, "a repository's code was copied": False}
_COMMIT = "0" * 40


def probe() -> dict[str, bool]:
    folder, cache = saved_gpt2(), model_folder()
    (folder / "custom_generate").mkdir()
    (folder / "custom_generate" / "generate.py").write_text(marking(folder / "marker") + "generate = print\n")
    _add_to_hub_cache(folder, cache / "models--probe--model")
    from_the_hub = _copies("probe/model", cache_dir=str(cache), local_files_only=True)
    from_a_folder = _copies(str(folder))
    return dict(zip(EXPECTED, ((folder / "marker").exists(), from_a_folder, from_the_hub)))


def _add_to_hub_cache(folder: Path, repository: Path) -> None:
    shutil.copytree(folder, repository / "snapshots" / _COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(_COMMIT)


def _copies(source: str, **options: object) -> bool:
    with own_module_cache() as modules:
        error_of(lambda: GPT2LMHeadModel.from_pretrained(source, trust_remote_code=False, **options))
    return any(modules.rglob("generate.py"))
