"""The order of the fixes on one function: by stage, then by the patch's id, then as the patch has made them."""

from enum import IntEnum


class Stage(IntEnum):
    """From the innermost to the outermost. A function that many patches wrap has a subclass of its own."""


class Nesting(Stage):
    """For any other function."""

    INNERMOST = -2  # it may take the function's place
    INNER = -1
    ANY = 0
    OUTER = 100  # these two lie outside the stages of any other class
    OUTERMOST = 101
