"""A model whose generation config has a temperature, and does not sample."""

import json
import warnings
from pathlib import Path

from hfpatch.bugs.transformers.old_code._probing import gpt2, saved

EXPECTED = True


def probe() -> bool:
    model = gpt2()
    if hasattr(model, "generation_config"):
        model.generation_config.temperature = 0.9
    with warnings.catch_warnings():
        warnings.simplefilter("always")  # the check goes by them
        file = Path(saved(model), "generation_config.json")
    # Some versions warn, and write no such file.
    return not file.exists() or json.loads(file.read_text())["temperature"] == 0.9
