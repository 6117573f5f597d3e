"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    ('hub-keeps-private-errors', 'huggingface_hub/imports', 'crash', 'huggingface_hub.utils', ((('huggingface-hub', ((0, 25, 0), (), False)),),), '', '', True, False, False, False, {'apply': None}),
    ('hub-keeps-cached-download', 'huggingface_hub/imports', 'opt-in', 'huggingface_hub', ((('huggingface-hub', ((0, 26, 0), (), False)),),), '', '', True, False, False, False, {'apply': None}),
    ('huggingface-hub-keeps-old-names', 'huggingface_hub/imports', 'old-api', 'huggingface_hub', ((('huggingface-hub', ((0, 13, 0), (), False)),),), '', '', False, True, False, False, {'apply': None}),
]
