"""Counts the calls into the user's objects."""

import functools
from collections import Counter

calls = Counter()


def count(name):
    calls[name] += 1


def counted(function):
    @functools.wraps(function)
    def counting(*args, **kwargs):
        count(function.__qualname__)
        return function(*args, **kwargs)

    return counting
