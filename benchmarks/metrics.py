"""The cost of exact metrics: with a state, with many seats, and the memory of a large tree."""

import resource
import time

import numpy as np

import learngames as lg
from learngames.analysis.metrics import metrics
from learngames.ops import maximum

RNG = np.random.default_rng(0)


class Ring(lg.Game):
    """Each player is paid for topping its neighbour, so all 10**6 leaves are walked."""

    n_players: int = 6

    @property
    def roles(self):
        return {"player": lg.Role(1, 10, seats=self.n_players)}

    def play(self, members):
        picks = yield from lg.all_choose(self.n_players)
        return [maximum(own - picks[seat - 1], 0) for seat, own in enumerate(picks)]


class Contest(Ring):
    """A symmetric game, which the tree has to recognise."""

    def play(self, members):
        efforts = yield from lg.all_choose(self.n_players)
        return [50 * (1 + own) / (self.n_players + sum(efforts)) - own for own in efforts]


def time_scoring(label, game, runs, exploration=0.0):
    """Of random pure policies, with some exploration mixed in."""
    ((name, role),) = game.roles.items()
    chosen = RNG.integers(role.actions, size=(runs, game.members[name], role.observations))
    policy = (1 - exploration) * np.eye(role.actions)[chosen] + exploration / role.actions
    start = time.process_time()
    game.players  # noqa: B018
    ready = time.process_time()
    metrics(game, {name: policy}, np.zeros(runs, int), {name: 0.95})
    each = (time.process_time() - ready) / runs
    if label:
        print(f"{label:<48}{ready - start:6.2f} s once {1e3 * each:10.2f} ms a run", flush=True)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    time_scoring("", Ring(n_players=2), 1)
    before = peak_megabytes()
    time_scoring("6 players, 1,000,000 leaves", Ring(), 32, 0.1)
    print(f"  peak memory: {peak_megabytes():.0f} MB, of which {before:.0f} MB before the game")
    for warm_up in (Contest(n_players=3), lg.Pricing(n_prices=3), lg.Pricing(n_prices=6, memory=2)):
        time_scoring("", warm_up, 1, 0.1)
        time_scoring("", warm_up, 1)
    time_scoring("10 symmetric players with 10 actions", Contest(n_players=10), 32, 0.1)
    time_scoring("public goods, 100 players", lg.PublicGoods(n_players=100), 32, 0.1)
    for label, game, pure, mixed in [
        ("2 firms, 225 states", lg.Pricing(), 1000, 50),
        ("3 firms, 3,375 states", lg.Pricing(n_firms=3), 20, 1),
        ("2 firms, memory=2, 50,625 states", lg.Pricing(memory=2), 4, 1),
    ]:
        time_scoring(f"{label}, greedy", game, pure)
        time_scoring(f"{label}, exploring", game, mixed, 0.01)
