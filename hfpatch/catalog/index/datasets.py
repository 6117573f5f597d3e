"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    (107, 'datasets-load-from-local-cache', 'datasets/loading', 'crash', 'datasets', ((('datasets', ((), (2, 14, 6), False)), ('fsspec', ((2023, 10, 0), (), False))),), '', '', False, {'apply': None}),
]
