EXPECTED = 1


def probe() -> int:
    from accelerate import Accelerator

    return Accelerator().num_processes
