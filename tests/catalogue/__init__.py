"""One small example of every game variant and every rule, for the contract tests."""

import importlib
import pkgutil

from catalogue.basic import RING as RING

GAMES, RULES = {}, {}
for _found in pkgutil.iter_modules(__path__):
    _module = importlib.import_module(f"catalogue.{_found.name}")
    GAMES |= getattr(_module, "GAMES", {})
    RULES |= getattr(_module, "RULES", {})


def can_give_feedback(game, rule):
    two_single_moves = list(game.members.values()) == [1, 1] and game.moves_once
    return {"payoff": True, "forgone": game.simultaneous, "values": two_single_moves}[rule.feedback]
