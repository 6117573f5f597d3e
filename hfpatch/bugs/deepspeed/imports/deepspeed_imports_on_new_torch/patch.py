"""Only deepspeed's elastic agent uses the two names, but every import of deepspeed loads it."""

import logging
import socket

from hfpatch.patching.handle import Patch

_AGENT = "torch.distributed.elastic.agent.server.api"


def _get_socket_with_port() -> socket.socket:
    return socket.create_server(("localhost", 0))


def apply(patch: Patch) -> None:
    names = {"log": logging.getLogger(_AGENT), "_get_socket_with_port": _get_socket_with_port}
    for name, value in names.items():
        patch.add(f"{_AGENT}:{name}", value, only_for="deepspeed.elasticity")
    patch.add("numpy:BUFSIZE", 8192, only_for="deepspeed.autotuning")
