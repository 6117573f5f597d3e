"""Runs a function in a fork: the libraries are imported already, and their singletons stay behind."""

import os
import pickle
import signal
import socket
import sys
import tempfile
import traceback

import pytest


class FailedInFork(Exception):
    pass


def _start(function, variables):
    answer = tempfile.TemporaryFile()  # noqa: SIM115
    child = os.fork()
    if child:
        return child, answer
    try:
        signal.alarm(300)
        os.environ.update(variables)
        with tempfile.TemporaryDirectory() as tempfile.tempdir:
            result = "returned", function()
    except pytest.skip.Exception as skip:
        result = "skipped", skip.msg
    except BaseException:
        result = "raised", traceback.format_exc()
    try:
        pickle.dump(result, answer)
    finally:
        for stream in (answer, sys.stdout, sys.stderr):
            stream.flush()
        os._exit(0)


def _finish(started):
    statuses = [os.waitpid(child, 0)[1] for child, _ in started]
    results = []
    for status, (_, answer) in zip(statuses, started):
        with answer:
            answer.seek(0)
            how, result = pickle.load(answer) if status == 0 else ("raised", f"the fork ended with status {status}")
        if how == "skipped":
            pytest.skip(result)
        if how == "raised":
            raise FailedInFork(result)
        results.append(result)
    return results


def in_fork(function):
    return _finish([_start(function, {})])[0]


def on_two_ranks(function):
    """Each rank's result, over gloo."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "ACCELERATE_USE_CPU": "true"}
    shared.update(WORLD_SIZE="2", LOCAL_WORLD_SIZE="2", GLOO_SOCKET_IFNAME="lo" if sys.platform == "linux" else "lo0")
    shared["ACCELERATE_TORCH_DEVICE"] = "cpu"  # some releases choose "cpu:0", onto which torch cannot load
    return _finish([_start(function, {**shared, "RANK": rank, "LOCAL_RANK": rank}) for rank in "01"])
