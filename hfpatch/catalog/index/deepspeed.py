"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    ('deepspeed-imports-on-new-torch', 'deepspeed/imports', 'crash', 'deepspeed', ((('deepspeed', ((), (0, 14, 4), False)), ('torch', ((2, 4, 0), (), False))),), 'deepspeed', '', True, False, False, False, {'apply': None}),
]
