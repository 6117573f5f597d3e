"""An adapter's config as later versions write it."""

import json
import tempfile
from pathlib import Path
from typing import Any

import peft


def loaded(**entries: Any) -> Any:
    """None, for a peft that reads no such file."""
    folder = tempfile.mkdtemp()
    text = json.dumps({"peft_type": "LORA", "r": 4, "lora_alpha": 8, **entries})
    Path(folder, "adapter_config.json").write_text(text)
    config_class: Any = getattr(peft, "LoraConfig", None)
    return config_class.from_pretrained(folder) if hasattr(config_class, "from_pretrained") else None
