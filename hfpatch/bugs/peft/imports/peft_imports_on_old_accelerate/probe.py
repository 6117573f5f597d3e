from hfpatch.patching.probing.smallest_run import peft_imports

EXPECTED = True


def probe() -> bool:
    return peft_imports()
