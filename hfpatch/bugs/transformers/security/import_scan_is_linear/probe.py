from __future__ import annotations

from transformers import dynamic_module_utils

from hfpatch.bugs._shared.probing.hostile import stalls
from hfpatch.bugs.transformers.security._probing import model_folder

EXPECTED = {"stalls": False}


def probe() -> dict[str, bool]:
    file = model_folder() / "modeling.py"

    def scan(source: str) -> None:
        file.write_text(source)
        dynamic_module_utils.check_imports(str(file))

    return {"stalls": stalls(scan, "import os\n", "# try:" + " " * 12_000 + ".\n", times=8)}
