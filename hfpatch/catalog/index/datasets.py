"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    ('datasets-load-from-local-cache', 'datasets/loading', 'crash', 'datasets', ((('datasets', ((), (2, 14, 6), False)), ('fsspec', ((2023, 10, 0), (), False))),), '', '', False, False, False, False, {'apply': None}),
    ('datasets-finds-files-on-new-fsspec', 'datasets/loading', 'crash', 'datasets', ((('datasets', ((), (2, 14, 5), False)), ('fsspec', ((2023, 12, 0), (), False))),), '', '', True, False, False, False, {'apply': ('datasets.data_files:resolve_pattern', 'datasets.data_files:_resolve_single_pattern_locally', 'datasets.data_files:_resolve_single_pattern_in_dataset_repository', 'fsspec.utils:glob_translate')}),
    ('datasets-imports-on-new-pyarrow', 'datasets/imports', 'crash', 'datasets', ((('datasets', ((), (2, 14, 7), False)), ('pyarrow', ((21, 0, 0), (), False))),), 'datasets', '', True, False, False, False, {'apply': None}),
    ('datasets-arrays-work-on-new-pyarrow', 'datasets/formatting', 'crash', 'datasets', ((('datasets', ((), (3, 5, 1), False)), ('pyarrow', ((20, 0, 0), (), False))),), '', '', True, False, False, False, {'apply': None}),
    ('datasets-formats-on-numpy-2', 'datasets/formatting', 'crash', 'datasets', ((('datasets', ((), (2, 21, 0), False)), ('numpy', ((2, 0, 0), (), False))),), '', '', True, False, False, False, {'apply': None}),
    ('datasets-keeps-old-names', 'datasets/imports', 'old-api', 'datasets', ((('datasets', ((2, 8, 0), (), False)),),), '', '', False, True, False, False, {'apply': None}),
    ('pyarrow-needs-numpy-2', 'numpy/wheels', 'advisory', 'datasets', ((('pyarrow', ((26, 0, 0), (), False)), ('numpy', ((), (2, 0, 0), False))),), '', 'pyarrow<26', True, False, False, False, {}),
]
