"""Exact metrics for any number of seats, against sums over every seating and history."""

import itertools
import tracemalloc
from functools import reduce

import numpy as np
import pytest

import learngames as lg
from learngames.ops import maximum, minimum, where


class Team(lg.Game):
    """The weakest worker sets the output. `wage` makes seats differ, and `skill` members."""

    workers: int = 3
    efforts: int = 3
    wage: float = 0.0
    skill: float = 0.0

    @property
    def roles(self):
        return {"worker": lg.Role(1, self.efforts, seats=self.workers), "boss": lg.Role(1, 2)}

    def play(self, members):
        *efforts, bonus = yield from lg.all_choose(self.workers + 1)
        output = reduce(minimum, efforts) * (1 + bonus)
        paid = [output * (1 + self.wage * seat) - 0.7 * own for seat, own in enumerate(efforts)]
        if self.skill:
            paid[0] += self.skill * (members[0] + 2 * members[1]) * efforts[1]
        return *paid, sum(efforts) - 2.5 * bonus


class Relay(lg.Game):
    """Runners see different things, and the judge moves twice, the second time only on a foul."""

    @property
    def roles(self):
        return {"runner": lg.Role(3, 2, seats=2), "judge": lg.Role(3, 2)}

    @property
    def lotteries(self):
        return {"wind": [0.3, 0.7]}

    def play(self, members):
        strict = yield lg.Choice(2)
        wind = yield lg.Chance("wind")
        first = yield lg.Choice(0, sees=wind)
        second = yield lg.Choice(1, sees=1 + first)
        fined = yield lg.Choice(2, sees=1 + strict, reached=first != second)
        return first * wind - fined, 2 * second - first - fined * strict, fined * (wind - 0.6)


class Talents(lg.Game):
    @property
    def roles(self):
        return {"row": lg.Role(1, 2), "column": lg.Role(1, 3)}

    def play(self, members):
        a, b = yield from lg.all_choose(2)
        return a * (1 + members[0]) - b, where(b == members[0], 1, -a)


def seatings(game):
    if game.edges:
        return [(pair, 1 / game.degrees[pair[0]]) for pair in game.edges]
    if game.matches == 1:
        return [(game.seated, 1)]
    by_role = [
        itertools.permutations(range(game.members[n]), r.seats) for n, r in game.roles.items()
    ]
    return [(sum(seating, ()), 1) for seating in itertools.product(*by_role)]


def histories(game, members, past=()):
    """Each as its chance, its (role, member, observation, action)s, and the payoffs."""
    match, moves = game.match(members), []
    try:
        for answer in (None, *past):
            moves.append(match.send(answer))
    except StopIteration as end:
        chance, taken = 1.0, []
        for move, answer in zip(moves, past, strict=True):
            if isinstance(move, lg.Chance):
                chance *= game.lotteries[move.name][answer]
            elif move.reached:
                taken.append((game.seats[move.seat], members[move.seat], move.sees, answer))
        yield chance, taken, end.value.payoffs
        return
    if isinstance(move := moves[-1], lg.Chance):
        count = len(game.lotteries[move.name])
    else:
        count = game.roles[game.seats[move.seat]].actions if move.reached else 1
    for answer in range(count):
        yield from histories(game, members, (*past, answer))


def plain_payoffs(game, role, member, policies, replacements):
    """The member's payoff under each of the policies that replace its own."""
    total = weight = 0
    for members, share in seatings(game):
        for seat in range(len(members)):
            if (game.seats[seat], members[seat]) == (role, member):
                weight += share
                for chance, taken, payoffs in histories(game, members):
                    for r, m, *entry in taken:
                        own = (r, m) == (role, member)
                        chance = chance * (
                            replacements[:, *entry] if own else policies[r][m, *entry]
                        )
                    total = total + share * chance * payoffs[seat]
    return total / weight


GAMES = {
    "symmetric": Team(),
    "symmetric population": Team(efforts=2, population=2),
    "seats differ": Team(wage=0.5),
    "seats differ in a population": Team(efforts=2, wage=0.5, population=2),
    "members differ": Team(workers=2, skill=0.3, population=2),
    "in turn": Relay(),
    "in turn in a population": Relay(population=2),
    "one role's members differ": Talents(population=3),
    "members differ on a graph": Talents(edges=[(0, 0), (0, 1), (1, 1), (2, 1), (2, 0)]),
    "public goods": lg.PublicGoods(n_players=3, endowment=1, population=2),
    "volunteers": lg.VolunteersDilemma(n_players=5),
    "cournot": lg.Cournot(n_firms=3, n_quantities=4, step=2, cost=[0, 1, 2]),
    "pricing": lg.Pricing(n_firms=3, n_prices=3, memory=0, quality=[2, 2.2, 1.9]),
    "normal form": lg.NormalForm(np.random.default_rng(0).random((4, 2, 3, 1, 2))),
    "one player": lg.NormalForm([[1, 4, 2]]),
}


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_payoffs_and_best_replies(game):
    rng = np.random.default_rng(0)
    policies = {
        name: rng.dirichlet(np.ones(role.actions), (2, game.members[name], role.observations))
        for name, role in game.roles.items()
    }
    last_run = {role: policy[-1] for role, policy in policies.items()}
    for name, own in game.prospects(policies).items():
        role = game.roles[name]
        pure = np.eye(role.actions)[list(np.ndindex((role.actions,) * role.observations)), :]
        for member in {0, game.members[name] // 2, game.members[name] - 1}:
            tried = np.concatenate([last_run[name][member, None], pure])
            payoff, *others = plain_payoffs(game, name, member, last_run, tried)
            assert own.payoff[-1, member] == pytest.approx(payoff, abs=1e-12)
            assert own.best_payoff[-1, member] == pytest.approx(max(others), abs=1e-12)


def test_ten_players_with_ten_actions():
    game, rng = Team(workers=10, efforts=10), np.random.default_rng(0)
    workers = rng.dirichlet(np.arange(1, 11), 10)
    scores = lg.score(game, {"worker": workers[:, None], "boss": [1, 0]})
    at_least = workers[:, ::-1].cumsum(axis=1)[:, ::-1]
    weakest = at_least[:, 1:].prod(axis=0).sum()
    found = [scores[f"payoff_worker_{member}"] for member in range(10)]
    assert found == pytest.approx(weakest - 0.7 * workers @ np.arange(10))


def test_a_run_is_scored_alike_in_any_batch():
    for game in (Team(population=2), lg.PublicGoods(population=2), Relay()):
        policies = lg.simulate(game, lg.SoftmaxQ(), runs=9, periods=20).policies
        alone = lg.score(game, {role: policy[4:5] for role, policy in policies.items()})
        assert alone.iloc[0].equals(lg.score(game, policies).iloc[4])


class Chain(lg.Game):
    """Each player is paid for topping the one before it, so no seats can swap."""

    length: int = 12

    @property
    def roles(self):
        return {"player": lg.Role(1, 10, seats=self.length)}

    def play(self, members):
        picks = yield from lg.all_choose(self.length)
        return [maximum(own - picks[seat - 1], 0) for seat, own in enumerate(picks)]


def test_a_million_leaves_take_little_memory():
    Chain(length=2).players  # noqa: B018, which compiles
    tracemalloc.start()
    scores = lg.score(Chain(length=6), {"player": np.full(10, 0.1)})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scores.payoff_player == pytest.approx(1.65)
    assert peak < 150e6


def test_a_game_too_large_for_metrics_is_still_an_environment():
    game = Chain()
    assert game.player("player").payoffs == (0, 9)
    assert game.player("player").initial_range[0] == pytest.approx(1.65, abs=0.02)
    env = lg.gym_env(game, "player", lg.ErevRoth())
    env.reset(seed=0)
    assert 0 <= env.step(9)[1] <= 9
    with pytest.raises(lg.InputError, match="no exact metrics.*2,000,000 leaves"):
        lg.simulate(game, lg.ErevRoth(), periods=10**9)


def test_a_new_play_is_not_scored_by_its_parents_shortcut():
    class Taxed(lg.PublicGoods):
        def play(self, members):
            payoffs = yield from super().play(members)
            return [payoff - 100 for payoff in payoffs]

    game = Taxed(endowment=2)
    assert lg.score(game, {"player": [1, 0, 0]}).payoff_player == pytest.approx(-98)
    assert game.payoff_ranges["player"][1] < 0


class Median(lg.Game):
    symmetric_seats = True
    rank: int = 4

    @property
    def roles(self):
        return {"player": lg.Role(1, 7, seats=9)}

    def play(self, members):
        efforts = yield from lg.all_choose(9)
        ranked = list(efforts)
        for _, k in itertools.product(range(self.rank + 1), range(8)):
            ranked[k : k + 2] = minimum(*ranked[k : k + 2]), maximum(*ranked[k : k + 2])
        return [ranked[4] - abs(own - ranked[4]) for own in efforts]


def test_symmetry_can_be_declared_and_is_checked():
    efforts = np.eye(7)[[0, 6, 1, 5, 2, 2, 3, 4, 6], None]
    scores = lg.score(Median(), {"player": efforts})
    assert (scores.payoff_player_0, scores.payoff_player_7) == pytest.approx((0, 2))
    with pytest.raises(lg.InputError, match="declares symmetric_seats"):
        lg.score(Median(rank=1), {"player": efforts})
