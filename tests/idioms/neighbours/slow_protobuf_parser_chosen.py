"""The error itself advises the pure-Python parser, which runs the old generated code."""

import os

REACHES = ["tokenizers-convert-on-new-protobuf", "sentencepiece-takes-any-protobuf"]
NEEDS = ["tokenizers-convert-on-new-protobuf", "sentencepiece-takes-any-protobuf"]
MAY_HEAR = ["hfpatch.status() lists them"]  # as a library is first imported


def run():
    os.environ["PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"] = "python"
    import sentencepiece.sentencepiece_model_pb2
    from google.protobuf import descriptor_pool

    model = sentencepiece.sentencepiece_model_pb2.ModelProto()
    model.pieces.add(piece="<new>", score=0.5)
    shared = descriptor_pool.Default().FindMessageTypeByName("sentencepiece.ModelProto")
    return [model.SerializeToString().hex(), shared is model.DESCRIPTOR]
