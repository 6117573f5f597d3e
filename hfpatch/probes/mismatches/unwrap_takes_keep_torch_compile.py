from hfpatch.probes.mismatches._support import line_trainer

EXPECTED = 4


def probe() -> int:
    return line_trainer().train().global_step
