"""Runs a function in a fork: the libraries are imported already, and their singletons stay behind."""

import os
import pickle
import select
import signal
import socket
import sys
import tempfile
import traceback

import pytest

_TWO_CPU_RANKS = {
    "WORLD_SIZE": "2",
    "LOCAL_WORLD_SIZE": "2",
    "GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0",
    "ACCELERATE_USE_CPU": "true",
    "ACCELERATE_TORCH_DEVICE": "cpu",  # some releases choose "cpu:0", onto which torch cannot load
}


class FailedInFork(Exception):
    pass


def _start(function, variables, before_leaving=tuple):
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
        before_leaving()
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
    all_done, still_running = os.pipe()

    def wait_for_the_other():
        """Its connections would be reset while it still reads from them."""
        os.close(still_running)
        select.select([all_done], [], [], 2)

    with socket.socket() as reserved:  # until the end, or a session beside this one could be given the same port
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(reserved.getsockname()[1]), **_TWO_CPU_RANKS}
        started = [_start(function, {**shared, "RANK": rank, "LOCAL_RANK": rank}, wait_for_the_other) for rank in "01"]
        os.close(still_running)
        os.close(all_done)
        return _finish(started)
