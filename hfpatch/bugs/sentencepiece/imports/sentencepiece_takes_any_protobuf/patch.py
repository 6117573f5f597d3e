"""The generated code is tied to a version of protobuf. The schema that it holds is not."""

from hfpatch.bugs._shared.removed_names.protobuf import rebuild_sentencepiece_messages
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    rebuild_sentencepiece_messages(patch, "sentencepiece.sentencepiece_model_pb2")
