"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    ('stream-is-prepared-for-ranks', 'datasets/streams', 'crash', 'datasets', ((('accelerate', ((1, 8, 0), (1, 8, 1), False)), ('datasets', ((), (), False))),), '', '', True, False, False, False, {'apply': None}),
    ('datasets-load-from-local-cache', 'datasets/loading', 'crash', 'datasets', ((('datasets', ((), (2, 14, 6), False)), ('fsspec', ((2023, 10, 0), (), False))),), '', '', False, False, False, False, {'apply': None}),
    ('datasets-finds-files-on-new-fsspec', 'datasets/loading', 'crash', 'datasets', ((('datasets', ((), (2, 14, 5), False)), ('fsspec', ((2023, 12, 0), (), False))),), '', '', True, False, False, False, {'apply': ('datasets.data_files:resolve_pattern', 'datasets.data_files:_resolve_single_pattern_locally', 'datasets.data_files:_resolve_single_pattern_in_dataset_repository', 'fsspec.utils:glob_translate')}),
    ('features-take-later-list', 'datasets/loading', 'crash', 'datasets', ((('datasets', ((), (4, 0, 0), False)),),), '', '', False, False, False, False, {'apply': ('datasets.features.features:generate_from_dict',)}),
    ('datasets-imports-on-new-pyarrow', 'datasets/imports', 'crash', 'datasets', ((('datasets', ((), (2, 14, 7), False)), ('pyarrow', ((21, 0, 0), (), False))),), 'datasets', '', True, False, False, False, {'apply': None}),
    ('datasets-arrays-work-on-new-pyarrow', 'datasets/formatting', 'crash', 'datasets', ((('datasets', ((), (3, 5, 1), False)), ('pyarrow', ((20, 0, 0), (), False))),), '', '', True, False, False, False, {'apply': None}),
    ('datasets-formats-on-numpy-2', 'datasets/formatting', 'crash', 'datasets', ((('datasets', ((), (2, 21, 0), False)), ('numpy', ((2, 0, 0), (), False))),), '', '', True, False, False, False, {'apply': None}),
    ('columns-keep-their-values', 'datasets/formatting', 'wrong-result', 'datasets', ((('datasets', ((2, 17, 0), (2, 17, 1), False)),),), '', '', False, False, False, False, {'apply': ('datasets.arrow_writer:ArrowWriter.write_batch',)}),
    ('datasets-keeps-old-names', 'datasets/imports', 'old-api', 'datasets', ((('datasets', ((2, 8, 0), (), False)),),), '', '', False, True, False, False, {'apply': None}),
    ('stream-begins-each-pass-anew', 'datasets/streams', 'wrong-result', 'datasets', ((('datasets', ((2, 20, 0), (3, 0, 0), False)),),), '', '', False, False, False, False, {'apply': ('datasets.iterable_dataset:TypedExamplesIterable._init_state_dict',)}),
    ('stream-resumes-at-its-row', 'datasets/streams', 'wrong-result', 'datasets', ((('datasets', ((3, 3, 0), (5, 0, 1), False)),),), '', '', False, False, False, False, {'apply': ('datasets.iterable_dataset:FormattedExamplesIterable.__iter__', 'datasets.iterable_dataset:ArrowExamplesIterable._iter_arrow')}),
    ('joined-streams-keep-their-columns', 'datasets/streams', 'crash', 'datasets', ((('datasets', ((4, 8, 0), (5, 0, 1), False)),),), '', '', False, False, False, False, {'apply': ('datasets.iterable_dataset:HorizontallyConcatenatedMultiSourcesExamplesIterable.iter_arrow',)}),
    ('dataset-files-stay-in-folder', 'datasets/security', 'security', 'datasets', ((('datasets', ((3, 4, 0), (5, 0, 1), False)),),), '', '', False, False, False, True, {'apply': ('datasets.packaged_modules.folder_based_builder.folder_based_builder:FolderBasedBuilder._read_metadata',)}),
    ('pyarrow-needs-numpy-2', 'numpy/wheels', 'advisory', 'datasets', ((('pyarrow', ((26, 0, 0), (), False)), ('numpy', ((), (2, 0, 0), False))),), '', 'pyarrow<26', True, False, False, False, {}),
]
