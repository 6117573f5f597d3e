"""Generated from compat_matrix.yaml by `python -m lab docs`."""

MODULES: "dict[str, str]" = {
    "accelerate": "accelerate",
    "transformers": "transformers",
    "datasets": "datasets"
}
COMPANIONS: "dict[str, list[str]]" = {
    "accelerate": [
        "transformers"
    ],
    "transformers": [
        "accelerate"
    ],
    "datasets": [
        "accelerate",
        "transformers"
    ]
}
OLDEST: "dict[str, str]" = {
    "accelerate": "0.12.0",
    "transformers": "4.25.0",
    "datasets": "2.7.0",
    "torch": "1.13.0",
    "peft": "0.0.1",
    "bitsandbytes": "0.35.0",
    "huggingface-hub": "0.10.0"
}
BROKEN: "dict[str, str]" = {}
JUDGED: "list[str]" = ["accelerate", "transformers", "datasets", "torch", "peft", "bitsandbytes", "huggingface-hub", "fsspec"]
SILENT: "list[str]" = []
