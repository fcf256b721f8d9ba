"""Lines of text from a file that may be compressed, or from standard input ("-")."""

import codecs
import hashlib
import lzma
import os
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import webencodings
from isal import isal_zlib
from xopen import xopen

from unbraid.errors import InputError
from unbraid.runtime.resources import expand_home, size

if TYPE_CHECKING:
    from typing_extensions import TypeIs

PathLike = str | os.PathLike[str]

BLOCK_BYTES = 1 << 21
MAX_LINE_BYTES = 64_000_000
MAX_UNPACKED_BYTES = 200_000_000_000


def is_path(data: object) -> "TypeIs[PathLike]":
    """Say whether `data` names a file, rather than holding data itself."""
    return isinstance(data, str | os.PathLike)


def display_name(path: PathLike) -> str:
    """Return the file's name for a message."""
    return "standard input" if path == "-" else str(path)


@contextmanager
def reading(path: PathLike, encoding: str | None = None) -> Iterator[None]:
    """Turn a failure to read `path` into one line that names the cause."""
    name = display_name(path)
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"{name}: not {encoding or 'UTF-8 or UTF-16'} text; save it as UTF-8, or name its "
            "encoding, as in --encoding cp1252 (encoding=) for Excel on Windows"
        ) from None
    except (OSError, EOFError, zlib.error, isal_zlib.error, lzma.LZMAError) as error:
        if reason := getattr(error, "strerror", None):
            raise InputError(f"{name}: {reason.lower()}; check the path") from None
        raise InputError(f"{name}: cut off or damaged ({error}); copy it again") from None


def read_blocks(
    path: PathLike, block_bytes: int = BLOCK_BYTES, *, encoding: str | None = None
) -> Generator[bytes, None, None]:
    """Yield whole lines as UTF-8 with "\\n" line ends. Only the file's last line may lack one."""
    name, rest, unpacked = display_name(path), b"", 0
    source = sys.stdin.buffer if path == "-" else expand_home(path)
    with reading(path, encoding), xopen(source, "rb", threads=0) as stream:
        chunks = iter(partial(stream.read, block_bytes), b"")
        for data in _as_utf8(chunks, _codec(encoding)):
            if b"\0" in data:
                raise InputError(f"{name}: holds binary data, not text; save it as UTF-8 text")
            if b"\r" in data or rest.endswith(b"\r"):
                # A last "\r" waits, since its "\n" may open the next chunk.
                data, rest = rest + data, b""
                body = data.removesuffix(b"\r")
                data = body.replace(b"\r\n", b"\n").replace(b"\r", b"\n") + data[len(body) :]
            end = data.rfind(b"\n") + 1
            lines = rest + memoryview(data)[:end] if end else b""
            rest, unpacked = data[end:] if end else rest + data, unpacked + len(lines)
            if len(rest) > MAX_LINE_BYTES:
                raise InputError(f"{name}: a line is over the limit of {size(MAX_LINE_BYTES)}")
            if unpacked > MAX_UNPACKED_BYTES:
                raise InputError(f"{name}: unpacks to over the limit of {size(MAX_UNPACKED_BYTES)}")
            if end:
                yield lines
    if rest:
        yield rest.replace(b"\r", b"\n")


def _as_utf8(chunks: Iterator[bytes], codec: webencodings.Encoding) -> Iterator[bytes]:
    decoder, was_ascii = webencodings.IncrementalDecoder(codec, errors="strict"), False
    for chunk in chunks:
        # ASCII is UTF-8 already, unless the decoder still holds the start of a character.
        is_ascii = np.frombuffer(chunk, np.uint8).max() < 128
        is_utf8 = decoder.encoding and decoder.encoding.name == "utf-8"
        yield chunk if is_utf8 and is_ascii and was_ascii else decoder.decode(chunk).encode()
        was_ascii = bool(is_ascii)
    yield decoder.decode(b"", final=True).encode()


def _codec(encoding: str | None) -> webencodings.Encoding:
    try:
        codec = codecs.lookup(encoding or "utf-8")
        "".encode(codec.name)
    except (LookupError, TypeError):
        raise InputError(
            f"--encoding (encoding={encoding!r}) must name an encoding, such as cp1252 or shift_jis"
        ) from None
    return webencodings.Encoding(codec.name, codec)


def read_lines(path: PathLike, *, encoding: str | None = None) -> list[str]:
    """Return the lines of a short file, trimmed, without empty ones and comments."""
    lines = (
        line.strip()
        for block in read_blocks(path, encoding=encoding)
        for line in block.decode().split("\n")
    )
    return [line for line in lines if line and not line.startswith("#")]


def checksum(path: PathLike) -> str:
    """Return the SHA-256 of a file as it lies on disk."""
    with reading(path), expand_home(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
