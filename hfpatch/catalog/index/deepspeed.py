"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    (127, 'deepspeed-imports-on-new-torch', 'deepspeed/imports', 'crash', 'deepspeed', ((('deepspeed', ((), (0, 14, 4), False)), ('torch', ((2, 4, 0), (), False))),), 'deepspeed', '', True, False, False, {'apply': None}),
]
