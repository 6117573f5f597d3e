import importlib
import importlib.util

EXPECTED = True


def probe() -> bool:
    for name in filter(importlib.util.find_spec, ("sklearn", "cv2", "pandas", "pyarrow")):
        importlib.import_module(name)
    return importlib.import_module("torch").ones(1).numpy().sum().item() == 1
