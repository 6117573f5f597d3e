"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    ('diffusers-imports-on-new-hub', 'diffusers/imports', 'crash', 'diffusers', ((('diffusers', ((), (0, 29, 0), False)), ('huggingface-hub', ((0, 26, 0), (), False))),), 'diffusers', '', True, False, False, False, {'apply': None}),
    ('diffusers-keeps-old-names', 'diffusers/imports', 'old-api', 'diffusers', ((('diffusers', ((0, 13, 0), (), False)),),), '', '', False, True, False, False, {'apply': None}),
    ('diffusers-imports-on-old-torch', 'diffusers/imports', 'crash', 'diffusers', ((('diffusers', ((0, 32, 0), (0, 32, 1), False)), ('torch', ((), (2, 3, 0), False))), (('diffusers', ((0, 32, 1), (0, 33, 0), False)), ('torch', ((), (2, 1, 0), False)))), 'diffusers', '', True, False, False, False, {'apply': None}),
    ('pipeline-code-needs-trust', 'diffusers/security', 'security', 'diffusers', ((('diffusers', ((0, 22, 0), (0, 38, 0), False)),),), '', '', False, False, False, True, {'apply': ('diffusers.pipelines.pipeline_utils:DiffusionPipeline.from_pretrained', 'diffusers.pipelines.pipeline_utils:DiffusionPipeline.download', 'diffusers.utils.dynamic_modules_utils:get_cached_module_file')}),
    ('diffusers-needs-newer-torch', 'diffusers/imports', 'advisory', 'diffusers', ((('diffusers', ((0, 33, 0), (), False)), ('torch', ((), (2, 1, 0), False))),), '', 'diffusers<0.32', True, False, False, False, {}),
]
