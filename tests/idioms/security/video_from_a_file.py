"""A loader skips the videos that it cannot open."""

from transformers.image_utils import load_video

REACHES = ["video-url-is-checked-by-host"]
NEEDS = ["video-url-is-checked-by-host"]


def run():
    try:
        return load_video("clips/missing.mp4")
    except TypeError as error:
        return str(error)
