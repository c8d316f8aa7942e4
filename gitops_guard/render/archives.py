"""Packs and unpacks chart archives in memory."""

import gzip
import io
import posixpath
import zlib
from functools import lru_cache

from ..read.faults import MOST_BYTES
from ..read.files import decode
from .processes import Failed

_MOST_UNPACKED = 5 * MOST_BYTES
_MOST_NESTED = 8
_GZIP = b"\x1f\x8b"


@lru_cache(maxsize=8)
def unpacked(archive: bytes) -> dict[str, bytes]:
    """Returns the regular files of an archive, by path. Raises Failed.

    The archive may be a plain tar, because an OCI artifact need not be compressed.
    """
    import tarfile

    try:
        stream = io.BytesIO(archive)
        content = (gzip.GzipFile(fileobj=stream) if archive.startswith(_GZIP) else stream).read(_MOST_UNPACKED + 1)
        if len(content) > _MOST_UNPACKED:
            problem = "a chart's archive is past the limit of 100 MB, unpacked"
            raise Failed(problem, "use a smaller chart", is_past_limit=True)
        members = files_in_tar(content)
    except (OSError, EOFError, tarfile.TarError, zlib.error):
        raise Failed("a chart's archive cannot be unpacked", "pack it again with `helm package`") from None
    # Helm takes a backslash for a separator too.
    files = {posixpath.normpath(name.replace("\\", "/")): data for name, data in members}
    if any(path.startswith(("/", "../")) for path in files):
        raise Failed("a chart's archive holds a path that leads out of it", "pack it again with `helm package`")
    return files


def files_in_tar(content: bytes) -> list[tuple[str, bytes]]:
    """Returns the name and the content of each regular file, in the order of the archive."""
    import tarfile

    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
        members = [member for member in tar if member.isreg() and not member.issparse()]
    return [(member.name, content[member.offset_data : member.offset_data + member.size]) for member in members]


def packed(files: dict[str, bytes]) -> bytes:
    return gzip.compress(as_tar(files), 1, mtime=0)


def as_tar(files: dict[str, bytes]) -> bytes:
    import tarfile

    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:") as tar:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def is_archive(path: str, content: bytes, depth: int) -> bool:
    """Returns whether a file is an archive to open. Raises Failed if archives are nested too deeply."""
    if depth > _MOST_NESTED:
        problem = f"{path} holds archives that are nested more than {_MOST_NESTED} deep"
        raise Failed(problem, "flatten the chart", is_past_limit=True)
    return content.startswith(_GZIP) and (not depth or path.endswith(".tgz"))


def texts_in(content: bytes, path: str = "", depth: int = 0) -> list[str]:
    """Returns the text of a file. For an archive, returns the texts of the files inside it."""
    try:
        if is_archive(path, content, depth):
            return [text for name, inner in unpacked(content).items() for text in texts_in(inner, name, depth + 1)]
    except Failed:
        return []
    return [decode(content)]
