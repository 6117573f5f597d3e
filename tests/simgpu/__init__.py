"""Several simulated GPUs on a CPU build of torch.

Every tensor stays an ordinary CPU tensor, so numbers and autograd are real. A ledger records which storage
lives on which simulated GPU, so views, `nn.Parameter(t)`, `p.data = t` and tied weights follow for free.
It follows CUDA's documented rules, and has not been compared with real GPUs.

It knows nothing of accelerate or transformers, and cannot be uninstalled: use one process for each scenario.
"""

import threading

import torch

from .cuda import fake_cuda
from .kernels import Kernels
from .ledger import Ledger, ledger
from .operators import make_operators
from .surface import Engine, Surface


def install(gpus: int = 2, capacity=16 << 30) -> Ledger:
    """Give this process `gpus` pretend GPUs of `capacity` bytes (one number, or one for each)."""
    if torch.cuda.is_available():
        raise RuntimeError("simgpu needs a process without GPUs, real or simulated")
    for size in [capacity] * gpus if isinstance(capacity, int) else capacity:
        ledger.add_gpu(size)
    fake_cuda()
    torch.autograd.Variable._execution_engine = Engine(torch.autograd.Variable._execution_engine)

    start = threading.Thread.start  # modes are thread-local

    def start_with_gpus(thread):
        make_operators()
        run = thread.run

        def run_with_gpus():
            with Kernels(), Surface():
                run()

        thread.run = run_with_gpus
        is_replica = getattr(getattr(thread, "_target", None), "__module__", "") == "torch.nn.parallel.parallel_apply"
        start(thread)
        if is_replica:  # one after another, or they would race for the generator and for each "warn once"
            thread.join()

    threading.Thread.start = start_with_gpus
    Kernels().__enter__()
    Surface().__enter__()
    return ledger
