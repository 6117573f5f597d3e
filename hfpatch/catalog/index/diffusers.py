"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    ('diffusers-imports-on-new-hub', 'diffusers/imports', 'crash', 'diffusers', ((('diffusers', ((), (0, 29, 0), False)), ('huggingface-hub', ((0, 26, 0), (), False))),), 'diffusers', '', True, False, False, False, {'apply': None}),
    ('diffusers-keeps-old-names', 'diffusers/imports', 'old-api', 'diffusers', ((('diffusers', ((0, 13, 0), (), False)),),), '', '', False, True, False, False, {'apply': None}),
]
