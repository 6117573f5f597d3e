"""Generated from compat_matrix.yaml by `python -m lab docs`."""

MODULES: "dict[str, str]" = {
    "accelerate": "accelerate",
    "transformers": "transformers",
    "peft": "peft",
    "datasets": "datasets",
    "huggingface_hub": "huggingface-hub",
    "trl": "trl",
    "diffusers": "diffusers",
    "sentence_transformers": "sentence-transformers",
    "sentencepiece": "sentencepiece",
    "wandb": "wandb",
    "deepspeed": "deepspeed"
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
    ],
    "huggingface-hub": [],
    "trl": [
        "accelerate",
        "transformers"
    ],
    "diffusers": [],
    "sentence-transformers": [],
    "sentencepiece": [],
    "wandb": [],
    "deepspeed": []
}
OLDEST: "dict[str, str]" = {
    "accelerate": "0.12.0",
    "transformers": "4.25.0",
    "peft": "0.0.2",
    "datasets": "2.7.0",
    "huggingface-hub": "0.10.0",
    "torch": "1.13.0",
    "bitsandbytes": "0.35.0"
}
BROKEN: "dict[str, str]" = {}
JUDGED: "list[str]" = ["accelerate", "transformers", "peft", "datasets", "huggingface-hub", "torch", "bitsandbytes", "fsspec", "pyarrow", "numpy", "setuptools", "diffusers", "sentence-transformers", "wandb", "protobuf", "sentencepiece", "trl", "deepspeed", "scikit-learn", "pandas", "opencv-python", "opencv-python-headless"]
SILENT: "list[str]" = ["huggingface-hub"]
