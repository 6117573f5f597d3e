from hfpatch.bugs._shared.probing.smallest_run import peft_imports

EXPECTED = True


def probe() -> bool:
    return peft_imports()
