"""huggingface_hub's removed `cached_download`, with the cache's layout that it had."""

from __future__ import annotations

import glob
import hashlib
import json
import os
import uuid
from typing import Any
from urllib.parse import urlsplit

_CHUNK = 2**20
_SECONDS_OF_SILENCE = 60


def cached_download(
    url: str,
    *,
    library_name: str | None = None,
    library_version: str | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
    user_agent: dict[str, str] | str | None = None,
    force_download: bool = False,
    force_filename: str | None = None,
    proxies: dict[str, str] | None = None,
    etag_timeout: float = 10,
    resume_download: bool | None = None,
    token: bool | str | None = None,
    use_auth_token: bool | str | None = None,
    local_files_only: bool = False,
    legacy_cache_layout: bool = False,
) -> str:
    """Download a URL unless the cache has it, and return the file's path."""
    from huggingface_hub import constants, utils

    folder = os.fspath(constants.HF_HUB_CACHE if cache_dir is None else cache_dir)
    if local_files_only or constants.HF_HUB_OFFLINE:
        return _from_cache(url, folder, force_filename, force_download, "downloads are turned off")

    import requests

    token = use_auth_token if token is None else token
    if not isinstance(token, str) and urlsplit(url)[:2] != urlsplit(constants.ENDPOINT)[:2]:
        token = False  # the saved token is for the Hub alone
    headers = utils.build_hf_headers(
        token=token, library_name=library_name, library_version=library_version, user_agent=user_agent
    )
    options = {"headers": {**headers, "Accept-Encoding": "identity"}, "proxies": proxies}
    configured = utils.get_session()  # from huggingface_hub 1.0 on, another library's
    session = configured if isinstance(configured, requests.Session) else requests
    try:
        answer = session.head(url, allow_redirects=True, timeout=etag_timeout, **options)
    except (requests.exceptions.SSLError, requests.exceptions.ProxyError):
        raise
    except (requests.ConnectionError, requests.Timeout):
        return _from_cache(url, folder, force_filename, force_download, "it cannot be reached")

    _check(answer, session is configured)
    tags = (each.headers.get(name) for name in ("X-Linked-Etag", "ETag") for each in (*answer.history, answer))
    etag = next(filter(None, tags), None)
    name = ".".join([_digest(url), *([_digest(etag)] if etag else []), *(["h5"] if url.endswith(".h5") else [])])
    path = os.path.join(folder, force_filename or name)
    if force_download or not os.path.exists(path) or not (etag or force_filename):
        with session.get(url, stream=True, timeout=_SECONDS_OF_SILENCE, **options) as answer:
            _check(answer, session is configured)
            _save(answer, path)
        if not force_filename:
            with open(f"{path}.json", "w") as file:
                json.dump({"url": url, "etag": etag}, file)
    return path


def _from_cache(url: str, folder: str, name: str | None, must_be_new: bool, reason: str) -> str:
    from huggingface_hub.errors import LocalEntryNotFoundError

    kept = glob.glob(os.path.join(glob.escape(folder), glob.escape(name) if name else f"{_digest(url)}*"))
    kept = [each for each in kept if name or not each.endswith((".json", ".lock"))]
    if must_be_new or not kept:
        raise LocalEntryNotFoundError(f"{url} is not in the cache, and {reason}")
    return max(kept, key=os.path.getmtime)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _check(answer: Any, hub_knows_it: bool) -> None:
    from huggingface_hub.utils import hf_raise_for_status

    hf_raise_for_status(answer) if hub_knows_it else answer.raise_for_status()


def _save(answer: Any, path: str) -> None:
    """Other ranks may be saving it too, and none must find half a file."""
    os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    draft = os.path.join(os.path.dirname(path), f".{uuid.uuid4().hex}.incomplete")
    try:
        with open(draft, "wb") as file:
            size = sum(map(file.write, answer.iter_content(_CHUNK)))
        promised = int(answer.headers.get("Content-Length", size))
        if size != promised and "Content-Encoding" not in answer.headers:
            raise OSError(f"the download of {os.path.basename(path)} ended after {size} of {promised} bytes")
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.remove(draft)
