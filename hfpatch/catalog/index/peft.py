"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    (180, 'adapter-runs-no-code', 'peft/security', 'security', 'peft', ((('peft', ((0, 1, 0), (), False)), ('torch', ((), (2, 6, 0), False))),), '', '', False, False, {'apply': ('torch.serialization:_is_zipfile', 'torch.serialization:_is_torchscript_zip', 'torch.serialization:_load', 'torch.serialization:_legacy_load', 'peft.utils.save_and_load:load_peft_weights', 'peft.peft_model:PeftModel.load_adapter', 'peft.peft_model:PeftModel.from_pretrained')}),
    (209, 'adapter-reads-later-config', 'peft/later_files', 'wrong-result', 'peft', ((('peft', ((0, 1, 0), (0, 16, 0), False)),),), '', '', False, False, {'apply': ('peft.utils.config:PeftConfigMixin.from_json_file', 'peft.config:PeftConfigMixin.from_json_file')}),
    (210, 'lossy-adapter-is-refused', 'peft/later_files', 'wrong-result', 'peft', ((('peft', ((0, 1, 0), (0, 22, 0), False)),),), '', '', False, False, {'apply': ('peft.utils.config:PeftConfigMixin.from_json_file', 'peft.config:PeftConfigMixin.from_json_file')}),
]
