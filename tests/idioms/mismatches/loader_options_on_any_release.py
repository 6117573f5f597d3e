"""Code for several releases tries Accelerator(even_batches=...), and falls back to DataLoaderConfiguration."""

import accelerate
from accelerate import Accelerator

from tests.idioms.toys import loader, numbers

REACHES = ["accelerator-takes-loader-options"]
NEEDS = ["accelerate >=1.0.0"]


def run():
    try:
        accelerator = Accelerator(even_batches=False, split_batches=True)
    except TypeError:
        options = accelerate.DataLoaderConfiguration(even_batches=False, split_batches=True)
        accelerator = Accelerator(dataloader_config=options)
    batches = accelerator.prepare(loader(5, shuffle=True))
    return accelerator.even_batches, accelerator.split_batches, [numbers(batch) for batch in batches]
