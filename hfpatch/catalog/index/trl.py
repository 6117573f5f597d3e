"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    (122, 'trl-imports-on-new-neighbours', 'trl/imports', 'crash', 'trl', ((('trl', '<0.8.0'), ('transformers', '>=4.39.0')), (('trl', '>=0.4.2,<0.7.2'), ('peft', '>=0.10.0'))), 'trl', '', True, {'apply': None}),
]
