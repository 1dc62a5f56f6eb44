"""The folders that `freeze.py` wrote, one for each release, and the archives in them."""

import gzip
import io
import json
import sys
import tarfile
from pathlib import Path

import pytest

RELEASES = sorted(found.parent for found in Path(__file__).parent.glob("*/surface.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)

_DISPOSABLE = {"index", "locks"}


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text(encoding="utf-8"))


def _places(top, model_url):
    """What differs between machines. An archive holds the placeholders."""
    places = {"@@TOP@@": top.resolve(), "@@PYTHON@@": sys.executable, "@@BIN@@": Path(sys.executable).parent}
    places |= {"@@MODEL@@": model_url} if model_url else {}
    return [(placeholder.encode(), str(value).encode()) for placeholder, value in places.items()]


def pack(top, archive, model_url=""):
    """An archive, since git would obey the workspace's own .gitignore and .gitattributes, and drop empty folders."""
    with gzip.GzipFile(archive, "wb", mtime=0) as zipped, tarfile.open(fileobj=zipped, mode="w") as tar:
        for path in sorted(top.rglob("*")):
            if not _DISPOSABLE.isdisjoint(path.relative_to(top).parts):
                continue
            data = b"" if path.is_dir() else path.read_bytes()
            for placeholder, value in _places(top, model_url):
                data = data.replace(value, placeholder)
            member = tarfile.TarInfo(path.relative_to(top).as_posix())
            member.type = tarfile.DIRTYPE if path.is_dir() else tarfile.REGTYPE
            member.size, member.mode = len(data), path.stat().st_mode & 0o777
            tar.addfile(member, io.BytesIO(data))


def unpack(archive, top, model_url=""):
    with tarfile.open(archive) as tar:
        for member in tar:
            path = top / member.name
            if member.isdir():
                path.mkdir(parents=True, exist_ok=True)
                continue
            data = tar.extractfile(member).read()
            for placeholder, value in _places(top, model_url):
                data = data.replace(placeholder, value)
            path.write_bytes(data)
            path.chmod(member.mode)
