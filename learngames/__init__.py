"""Learning agents in cheap-talk and bargaining games."""

import sys
from pathlib import Path

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi, and each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Registering the environments imports PettingZoo, which would slow `learngames --help` severalfold.
if Path(sys.argv[0] if sys.argv else "").name not in ("learngames", "learngames.exe"):
    import learngames.envs  # noqa: F401
