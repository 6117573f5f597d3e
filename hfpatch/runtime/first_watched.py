"""Generated from compat_matrix.yaml by `python -m lab docs`."""

WATCHED: "tuple[str, ...]" = ('accelerate', 'transformers', 'peft', 'datasets')
AWAITED: "tuple[str, ...]" = ()
