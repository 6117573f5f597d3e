"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    (121, 'sentencepiece-takes-any-protobuf', 'sentencepiece/imports', 'crash', 'sentencepiece', ((('sentencepiece', '<0.2.0'), ('protobuf', '>=4.21.0')), (('sentencepiece', '>=0.2.0'), ('protobuf', '<3.20.0')), (('sentencepiece', '>=0.2.3'), ('protobuf', '<7.36.1'))), '', '', True, {'apply': None}),
]
