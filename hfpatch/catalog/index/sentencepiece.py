"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    ('sentencepiece-takes-any-protobuf', 'sentencepiece/imports', 'crash', 'sentencepiece', ((('sentencepiece', ((), (0, 2, 0), False)), ('protobuf', ((4, 21, 0), (), False))), (('sentencepiece', ((0, 2, 0), (), False)), ('protobuf', ((), (3, 20, 0), False))), (('sentencepiece', ((0, 2, 3), (), False)), ('protobuf', ((), (7, 36, 1), False)))), '', '', True, False, False, False, {'apply': None}),
]
