"""transformers ships code from a protoc that protobuf 4 no longer runs."""

from hfpatch.bugs._shared.removed_names.protobuf import rebuild_sentencepiece_messages
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    rebuild_sentencepiece_messages(patch, "transformers.utils.sentencepiece_model_pb2")
