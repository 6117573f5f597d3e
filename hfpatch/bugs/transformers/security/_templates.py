"""Each named chat template is saved as a file of that name."""

import os
from typing import Any

from hfpatch.bugs._shared.safe_loading.path_traversal import Fence


def check_template_names(fence: Fence, owner: Any, source: str, save_directory: str) -> None:
    templates = getattr(owner, "chat_template", None)
    folder = os.path.join(save_directory, "additional_chat_templates")
    for name in templates if isinstance(templates, dict) else ():
        fence.check(source, "a chat_template to be saved as the file", f"{name}.jinja", folder)
