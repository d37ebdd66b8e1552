"""How learning agents play games."""

import lazy_loader
import wrapt

__version__ = "0.2.0.dev0"

# The public names are listed in __init__.pyi, and each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# PettingZoo is slow to import, so the games are registered with it once a program imports it.
wrapt.register_post_import_hook("learngames.envs.registry:register_games", "pettingzoo")
