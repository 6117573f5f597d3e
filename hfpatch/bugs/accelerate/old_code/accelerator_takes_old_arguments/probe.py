"""Arguments that scripts of 2022 and 2023 pass."""

from accelerate import Accelerator

EXPECTED = "logs"


def probe() -> str:
    return str(Accelerator(cpu=True, fp16=None, logging_dir="logs").logging_dir)
