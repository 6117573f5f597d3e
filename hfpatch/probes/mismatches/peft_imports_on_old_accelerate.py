from hfpatch.probes.mismatches._support import peft_imports

EXPECTED = True


def probe() -> bool:
    return peft_imports()
