from hfpatch.probes.mismatches._support import resumed_steps

EXPECTED = 1


def probe() -> int:
    return resumed_steps()
