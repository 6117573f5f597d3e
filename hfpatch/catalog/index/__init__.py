"""Generated from compat_matrix.yaml by `python -m lab docs`."""

MODULES: "dict[str, str]" = {
    "accelerate": "accelerate",
    "transformers": "transformers",
    "peft": "peft",
    "datasets": "datasets"
}
COMPANIONS: "dict[str, list[str]]" = {
    "accelerate": [
        "transformers"
    ],
    "transformers": [
        "accelerate"
    ],
    "peft": [
        "accelerate",
        "transformers"
    ],
    "datasets": [
        "accelerate",
        "transformers"
    ]
}
OLDEST: "dict[str, str]" = {
    "accelerate": "0.12.0",
    "transformers": "4.25.0",
    "peft": "0.0.2",
    "datasets": "2.7.0",
    "torch": "1.13.0",
    "bitsandbytes": "0.35.0",
    "huggingface-hub": "0.10.0"
}
BROKEN: "dict[str, str]" = {}
JUDGED: "list[str]" = ["accelerate", "transformers", "peft", "datasets", "torch", "bitsandbytes", "huggingface-hub", "fsspec"]
SILENT: "list[str]" = []
