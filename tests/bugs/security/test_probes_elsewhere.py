"""A probe that needs what Windows lacks says so."""

import os
import signal

import pytest

from hfpatch.bugs._shared.probing import hostile


def test_without_a_timer(monkeypatch):
    monkeypatch.delattr(signal, "setitimer")
    with pytest.raises(RuntimeError, match="needs a POSIX timer"):
        hostile.stalls(str, "a", "b")


def test_without_fork(monkeypatch):
    from hfpatch.bugs.accelerate import _probe_loaders

    monkeypatch.delattr(os, "fork")
    with pytest.raises(RuntimeError, match="needs fork"):
        _probe_loaders.on_two_ranks(print)
