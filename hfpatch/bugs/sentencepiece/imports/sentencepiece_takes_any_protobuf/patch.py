"""The generated code is tied to a version of protobuf. The schema that it holds is not."""

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.messages import rebuild_sentencepiece_messages


def apply(patch: Patch) -> None:
    rebuild_sentencepiece_messages(patch, "sentencepiece.sentencepiece_model_pb2")
