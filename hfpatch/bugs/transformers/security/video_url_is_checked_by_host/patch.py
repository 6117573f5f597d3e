"""load_video() tells a YouTube link by its first characters."""

from typing import Any
from urllib.parse import urlsplit

from hfpatch.patching.handle import Call, Patch

_HOST = "www.youtube.com"


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.image_utils:load_video")
    def load_video(call: Call) -> Any:
        url = call.video
        begins_alike = isinstance(url, str) and url.startswith((f"https://{_HOST}", f"http://{_HOST}"))
        if begins_alike and urlsplit(url).netloc not in (_HOST, f"{_HOST}:443", f"{_HOST}:80"):
            patch.fired()
            raise ValueError(f"hfpatch: the video {url!r:.200} begins like {_HOST}, but has another host")
        return call.proceed()
