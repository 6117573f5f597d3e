import json
import tempfile
from pathlib import Path

from hfpatch.bugs._shared.probing.hostile import Marker

EXPECTED = {"without trust": False}


def probe() -> object:
    from diffusers import DDPMScheduler, DiffusionPipeline
    from diffusers.utils import dynamic_modules_utils

    dynamic_modules_utils.HF_MODULES_CACHE = tempfile.mkdtemp()
    marker, model = Marker(), Path(tempfile.mkdtemp())
    (model / "unet").mkdir()
    (model / "unet/own.py").write_text(f"__import__('os').mkdir({marker.path!r})\n")
    DDPMScheduler().save_pretrained(model / "scheduler")
    parts = {"unet": ["own", "Unet"], "scheduler": ["diffusers", "DDPMScheduler"]}
    (model / "model_index.json").write_text(
        json.dumps({"_class_name": "DDPMPipeline", "_diffusers_version": "0.12.0", **parts})
    )
    return {"without trust": marker.is_left_by(lambda: DiffusionPipeline.from_pretrained(str(model)))}
