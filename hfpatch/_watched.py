"""Generated from compat_matrix.yaml by `python -m lab docs`."""

WATCHED: "tuple[str, ...]" = ('accelerate', 'transformers', 'peft', 'datasets', 'huggingface_hub', 'trl', 'diffusers', 'sentence_transformers', 'sentencepiece', 'wandb', 'deepspeed')
AWAITED: "tuple[str, ...]" = ('accelerate', 'datasets', 'diffusers', 'sentence_transformers', 'wandb', 'trl', 'deepspeed', 'peft')
SILENT: "tuple[str, ...]" = ('huggingface_hub',)
