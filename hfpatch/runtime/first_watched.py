"""Generated from compat_matrix.yaml by `python -m lab docs`."""

WATCHED: "tuple[str, ...]" = ('accelerate', 'transformers', 'datasets')
AWAITED: "tuple[str, ...]" = ()
