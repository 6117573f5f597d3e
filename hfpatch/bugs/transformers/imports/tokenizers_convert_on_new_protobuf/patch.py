"""transformers ships code from a protoc that protobuf 4 no longer runs."""

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.messages import rebuild_sentencepiece_messages


def apply(patch: Patch) -> None:
    rebuild_sentencepiece_messages(patch, "transformers.utils.sentencepiece_model_pb2")
