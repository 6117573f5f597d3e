from hfpatch.bugs._shared.probing.smallest_run import line_trainer

EXPECTED = 4


def probe() -> int:
    return line_trainer().train().global_step
