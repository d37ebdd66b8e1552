"""Files that appear whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFTS = ".*.draft"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` once it is safely on disk."""
    draft = path.with_name(DRAFTS.replace("*", uuid.uuid4().hex))
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise OSError(error.errno, cause, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, contents: bytes) -> None:
    with atomic(path) as draft:
        draft.write_bytes(contents)
