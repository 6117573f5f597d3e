"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    ('wandb-imports-on-numpy-2', 'wandb/imports', 'crash', 'wandb', ((('wandb', ((), (0, 17, 2), False)), ('numpy', ((2, 0, 0), (), False))),), 'wandb', '', True, False, False, False, {'apply': None}),
    ('wandb-needs-no-pkg-resources', 'wandb/imports', 'crash', 'wandb', ((('wandb', ((), (0, 16, 4), False)), ('setuptools', ((82, 0, 0), (), False))),), 'wandb', '', True, False, False, False, {'apply': None}),
]
