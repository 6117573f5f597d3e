"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    (183, 'adapter-reads-later-config', 'peft/later_files', 'wrong-result', 'peft', ((('peft', ((0, 1, 0), (0, 16, 0), False)),),), '', '', False, {'apply': ('peft.utils.config:PeftConfigMixin.from_json_file', 'peft.config:PeftConfigMixin.from_json_file')}),
    (184, 'lossy-adapter-is-refused', 'peft/later_files', 'wrong-result', 'peft', ((('peft', ((0, 1, 0), (0, 22, 0), False)),),), '', '', False, {'apply': ('peft.utils.config:PeftConfigMixin.from_json_file', 'peft.config:PeftConfigMixin.from_json_file')}),
]
