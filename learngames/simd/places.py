"""Where in a user's code something happened."""

import inspect
import os
from pathlib import Path
from types import FrameType

import numpy as np

type Place = tuple[str, int]
"""A file and a line in it."""

PACKAGE = Path(__file__).parents[1]
_LIBRARIES = tuple(f"{folder}{os.sep}" for folder in (PACKAGE, Path(np.__file__).parent))


def in_library(filename: str) -> bool:
    """Whether a file is part of this package or of NumPy, and so holds no mistake of a user's."""
    return filename.startswith(_LIBRARIES)


def calling_line(outermost: FrameType | None) -> Place | None:
    """The user's line that led to this call, if there is one inside the `outermost` frame."""
    frame = inspect.currentframe()
    while frame is not None and frame is not outermost:
        if not in_library(frame.f_code.co_filename):
            return frame.f_code.co_filename, frame.f_lineno
        frame = frame.f_back
    return None
