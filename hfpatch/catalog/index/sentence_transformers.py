"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    ('sentence-transformers-takes-new-hub', 'sentence_transformers/imports', 'crash', 'sentence_transformers', ((('sentence-transformers', ((), (2, 3, 0), False)), ('huggingface-hub', ((0, 26, 0), (), False))),), 'sentence_transformers', '', True, False, False, False, {'apply': None}),
]
