"""Makes the first use of an operator safe in threads, such as those in which transformers 5 loads weights.

torch makes the object behind `torch.ops.aten.x.default` when a dispatch mode first needs it, and keeps a borrowed
pointer to it. Two threads that do so at once fail an assertion, and a later call ends in a segmentation fault.
"""

import functools

import torch


@functools.lru_cache(maxsize=None)
def make_operators():
    for schema in torch._C._jit_get_all_schemas():
        namespace, name = schema.name.split("::")
        if namespace == "aten" and torch._C._dispatch_has_kernel(f"{schema.name}.{schema.overload_name}".rstrip(".")):
            getattr(getattr(torch.ops.aten, name), schema.overload_name or "default")
