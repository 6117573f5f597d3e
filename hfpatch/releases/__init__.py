"""The cache of releases behind `hfpatch run --use` and `hfpatch.use()`."""


class UseError(RuntimeError):
    """Those releases cannot be used. The message says why."""
