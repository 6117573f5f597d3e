"""Imports torch once, then becomes any stack that is built on it: one fork for each line of its input.

It runs on the stack's Python, and imports neither hfpatch nor the rest of the lab before it forks.
"""

import gc
import json
import os
import sys
import traceback


def main() -> None:
    import torch

    torch.optim.SGD([torch.zeros(1)], lr=1)  # the first optimizer imports torch's compiler
    gc.freeze()  # or each collection in a fork would walk, and so copy, all of torch
    for line in sys.stdin:
        order = json.loads(line)
        child = os.fork()
        if child == 0:
            try:
                log = os.open(order["log"], os.O_WRONLY | os.O_CREAT)
                os.dup2(log, 1)
                os.dup2(log, 2)
                os.environ.update(order["variables"])
                checkout = os.path.dirname(os.path.dirname(sys.path[0]))  # first, since some wheels bring a `tests`
                sys.path[:1] = [checkout, *order["packages"]]
                from hfpatch.cli.verify.worker import serve

                serve(order)
            except BaseException:
                traceback.print_exc()
            finally:
                sys.stderr.flush()
                os._exit(0)
        os.waitpid(child, 0)
        print("done", flush=True)


if __name__ == "__main__":
    main()
