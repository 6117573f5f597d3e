"""On its own, so that `hfpatch run` can start without the matrix."""


class CommandError(Exception):
    """A wrong call or unusable input: one message, and exit status 2."""
