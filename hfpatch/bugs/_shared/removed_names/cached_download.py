"""huggingface_hub's removed `cached_download`, with the cache's layout that it had."""

from __future__ import annotations

import glob
import hashlib
import inspect
import json
import os
from typing import Any
from urllib.parse import urlsplit

_UNREACHABLE = {"ConnectionError", "Timeout", "ConnectError", "TimeoutException"}  # of requests, and of httpx
_MISCONFIGURED = {"SSLError", "ProxyError"}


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
    from huggingface_hub import constants, file_download, utils

    folder = os.fspath(constants.HF_HUB_CACHE if cache_dir is None else cache_dir)
    if local_files_only or constants.HF_HUB_OFFLINE:
        return _from_cache(url, folder, force_filename, force_download, "downloads are turned off")
    if proxies and "proxies" not in inspect.signature(file_download.http_get).parameters:
        raise ValueError("this huggingface_hub takes no proxies= for a download. Set HTTPS_PROXY in its place")
    if constants.HF_HUB_ETAG_TIMEOUT != constants.DEFAULT_ETAG_TIMEOUT:
        etag_timeout = constants.HF_HUB_ETAG_TIMEOUT

    token = use_auth_token if token is None else token
    if not isinstance(token, str) and urlsplit(url)[:2] != urlsplit(constants.ENDPOINT)[:2]:
        token = False  # the saved token is for the Hub alone
    sender = {
        "token": token,
        "library_name": library_name,
        "library_version": library_version,
        "user_agent": user_agent,
    }
    route = {"proxies": proxies} if proxies else {}
    try:
        found = file_download.get_hf_file_metadata(url, timeout=etag_timeout, **sender, **route)
    except Exception as error:
        kinds = {each.__name__ for each in type(error).__mro__}
        if kinds & _MISCONFIGURED or not kinds & _UNREACHABLE:
            raise
        return _from_cache(url, folder, force_filename, force_download, "it cannot be reached")

    # The name comes from the ETag as the server spelt it, which the hub no longer tells.
    etags = [f'"{found.etag}"', f'W/"{found.etag}"', found.etag] if found.etag else [""]
    names = {each: _digest(url) + f".{_digest(each)}" * bool(each) + ".h5" * url.endswith(".h5") for each in etags}
    etag = next((each for each in etags if os.path.exists(os.path.join(folder, names[each]))), etags[0])
    path = os.path.join(folder, force_filename or names[etag])
    is_stale = force_download or not (etag or force_filename)
    if os.path.exists(path) and not is_stale:
        return path
    headers = utils.build_hf_headers(**sender)
    if urlsplit(found.location).netloc != urlsplit(url).netloc:
        headers.pop("authorization", None)
    os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    with utils.WeakFileLock(f"{path}.lock"):  # other ranks may want it too
        if is_stale or not os.path.exists(path):
            draft = os.path.join(os.path.dirname(path), f".{names[etag]}.incomplete")  # of this content only
            with open(draft, "wb" if is_stale else "ab") as file:
                # Behind a redirect, only the Hub knows the size.
                size = found.size if found.location == url or found.commit_hash else None
                options: dict[str, Any] = {"resume_size": file.tell(), "expected_size": size, **route}
                file_download.http_get(found.location, file, headers=headers, **options)
            os.replace(draft, path)
        if not force_filename:
            with open(f"{path}.json", "w") as record:
                json.dump({"url": url, "etag": etag or None}, record)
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
