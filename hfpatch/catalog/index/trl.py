"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    ('trl-imports-on-new-neighbours', 'trl/imports', 'crash', 'trl', ((('trl', ((), (0, 8, 0), False)), ('transformers', ((4, 39, 0), (), False))), (('trl', ((0, 4, 2), (0, 7, 2), False)), ('peft', ((0, 10, 0), (), False)))), 'trl', '', True, False, False, False, {'apply': None}),
    ('trl-keeps-old-names', 'trl/imports', 'old-api', 'trl', ((('trl', ((0, 7, 10), (), False)),),), '', '', False, True, False, False, {'apply': None}),
]
