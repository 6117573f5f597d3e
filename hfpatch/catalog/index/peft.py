"""Generated from compat_matrix.yaml by `python -m lab docs`."""

ROWS = [
    (189, 'adapter-runs-no-code', 'peft/security', 'security', 'peft', ((('peft', ((0, 1, 0), (), False)), ('torch', ((), (2, 6, 0), False))),), '', '', False, False, False, {'apply': ('torch.serialization:_is_zipfile', 'torch.serialization:_is_torchscript_zip', 'torch.serialization:_load', 'torch.serialization:_legacy_load', 'peft.utils.save_and_load:load_peft_weights', 'peft.peft_model:PeftModel.load_adapter', 'peft.peft_model:PeftModel.from_pretrained')}),
    (218, 'adapter-reads-later-config', 'peft/later_files', 'wrong-result', 'peft', ((('peft', ((0, 1, 0), (0, 16, 0), False)),),), '', '', False, False, False, {'apply': ('peft.utils.config:PeftConfigMixin.from_json_file', 'peft.config:PeftConfigMixin.from_json_file')}),
    (219, 'lossy-adapter-is-refused', 'peft/later_files', 'wrong-result', 'peft', ((('peft', ((0, 1, 0), (0, 22, 0), False)),),), '', '', False, False, False, {'apply': ('peft.utils.config:PeftConfigMixin.from_json_file', 'peft.config:PeftConfigMixin.from_json_file')}),
    (238, 'adapter-survives-state-dict-hook', 'peft/old_code', 'wrong-result', 'peft', ((('peft', ((0, 3, 0), (0, 20, 0), False)),), (('peft', ((0, 21, 0), (), False)),)), '', '', False, False, False, {'apply': ('peft.utils.save_and_load:get_peft_model_state_dict', 'peft.utils.save_and_load:set_peft_model_state_dict')}),
    (241, 'peft-keeps-old-names', 'peft/old_code', 'old-api', 'peft', ((('peft', ((0, 5, 0), (), False)),),), '', '', False, True, False, {'apply': None}),
]
