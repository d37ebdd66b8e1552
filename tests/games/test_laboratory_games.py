"""The four games against their rules, written out plainly and summed by brute force."""

import itertools
from collections import Counter

import numpy as np
import pettingzoo
import pytest

import learngames as lg
from learngames.analysis.metrics import metrics

PRICES = [0.25, *range(1, 10), 9.75]
CENTIPEDE = [
    (4, 1), (2, 5), (8, 2), (3, 11), (16, 4), (6, 22), (32, 8),
    (11, 45), (64, 16), (22, 90), (128, 32), (44, 180), (256, 64),
]  # fmt: skip


# Each of these takes the seated players' tables, and yields (probability, payoffs, measures).


def ultimatum(game, proposer, responder):
    pie, demands = (1000, range(0, 1001, 5)) if game.laboratory else (10, range(1, 10))
    for index, demand in enumerate(demands):
        accepts = responder[0, index:].sum() if game.strategy_method else responder[index, 1]
        facts = {"demand": demand, "p_top_demand": demand in (995, 1000, 9)}
        yield proposer[0, index] * accepts, [demand, pie - demand], facts
        yield proposer[0, index] * (1 - accepts), [0, 0], facts | {"rejection_rate": 1}


def market(game, *tables):
    *buyers, seller = tables
    for bids in itertools.product(*(np.flatnonzero(buyer[0]) for buyer in buyers)):
        chance = np.prod([buyer[0, bid] for buyer, bid in zip(buyers, bids, strict=True)])
        top, price = max(bids), PRICES[max(bids)]
        accepts = seller[0, : top + 1].sum() if game.strategy_method else seller[top, 1]
        facts = {"price": price, "p_top_price": price == 9.75}
        facts["bid"] = sum(PRICES[bid] for bid in bids) / len(bids)
        shares = [(10 - price) / bids.count(top) * (bid == top) for bid in bids]
        yield chance * accepts, [*shares, price], facts
        yield chance * (1 - accepts), [0] * len(tables), facts | {"rejection_rate": 1}


def best_shot(game, first, second):
    quantities = list(range(22)) if game.laboratory else [0, 2, 4]
    plans = list(itertools.product(quantities, repeat=3)) if game.strategy_method else None
    for index, q1 in enumerate(quantities):
        replies = [plan[index] for plan in plans] if plans else quantities
        for q2, chance in zip(replies, second[0 if plans else index], strict=True):
            q = max(q1, q2)
            benefit = 1.025 * q - 0.025 * q**2
            facts = {"quantity_first": q1, "quantity_second": q2, "quantity": q}
            facts["p_first_provides_0"] = q1 == 0
            yield first[0, index] * chance, [benefit - 0.82 * q1, benefit - 0.82 * q2], facts


def centipede(game, *tables):
    going_on = 1
    for node, payoffs in enumerate(CENTIPEDE):
        table, turn = tables[node % 2], node // 2
        if game.strategy_method:
            takes = table[0, turn] / (table[0, turn:].sum() or 1)
        else:
            takes = table[turn, 0] if node < 12 else 1
        facts = {"stopping_node": node + 1, "p_take_at_once_first": node == 0}
        yield going_on * takes, payoffs, facts
        going_on *= 1 - takes


RULES = {"ultimatum": ultimatum, "market": market, "best-shot": best_shot, "centipede": centipede}


def seatings(game):
    """Every way to fill one match. All are equally likely."""
    groups = [
        [[(name, m) for m in group] for group in itertools.combinations(range(count), role.seats)]
        for (name, role), count in zip(game.roles.items(), game.members.values(), strict=True)
    ]
    return [first + second for first, second in itertools.product(*groups)]


def brute_force(game, tables, only=None):
    """Mean payoffs by player and mean measures, over the matches in which `only` takes part."""
    matches = [seated for seated in seatings(game) if only is None or only in seated]
    played, means = Counter(itertools.chain(*matches)), Counter()
    for seated in matches:
        for chance, payoffs, facts in RULES[game.name](game, *map(tables.get, seated)):
            for who, payoff in zip(seated, payoffs, strict=True):
                means[who] += chance * payoff / played[who]
            for name, fact in facts.items():
                means[name] += chance * fact / len(matches)
    return means


def random_policies(game, runs=1):
    chance, policies = np.random.default_rng(0), {}
    for role, policy in game.uniform_policies().items():
        weights = chance.random((runs, *policy.shape[1:])) ** 3
        if role == "buyer":  # few bids, to keep the profiles few
            weights[..., [1, 2, 3, 5, 6, 7, 8]] = 0
        policies[role] = weights / weights.sum(axis=-1, keepdims=True)
    return policies


def by_player(policies):
    return {(role, m): table for role, p in policies.items() for m, table in enumerate(p[0])}


FORMS = [
    kind(strategy_method=plans, **settings)
    for plans in (False, True)
    for kind, settings in [
        (lg.Ultimatum, {"population": 2}),
        (lg.Ultimatum, {"laboratory": True}),
        (lg.Market, {"n_buyers": 4}),
        (lg.Market, {"n_buyers": 3, "population": 2}),
        (lg.BestShot, {"population": 2}),
        (lg.Centipede, {"population": 3}),
    ]
] + [lg.BestShot(laboratory=True)]
each_form = pytest.mark.parametrize("game", FORMS, ids=lambda game: game.name)


@each_form
def test_payoffs_and_measures_equal_the_brute_force_sums(game):
    policies = random_policies(game)
    prospects, measures = game.prospects(policies), game.measures(policies)
    for key, expected in brute_force(game, by_player(policies)).items():
        found = measures[key][0] if key in measures else prospects[key[0]].payoff[0, key[1]]
        assert found == pytest.approx(expected, rel=1e-10), key


@each_form
def test_the_best_payoff_is_that_of_the_best_deviation(game):
    policies = random_policies(game)
    tables, prospects = by_player(policies), game.prospects(policies)
    for role, own in prospects.items():
        me, best = (role, 0), tables[role, 0].copy()
        for row in reversed(range(len(best))):  # later moves first
            if game.laboratory and len(best) > 22:
                best[row] = 0, 1
                continue
            worth = []
            for pure in np.eye(best.shape[1]):
                best[row] = pure
                worth.append(brute_force(game, tables | {me: best}, me)[me])
            best[row] = np.eye(best.shape[1])[np.argmax(worth)]
            if len(best) == 1:
                np.testing.assert_allclose(own.values[0, 0, 0], worth, rtol=1e-10, atol=1e-13)
        expected = brute_force(game, tables | {me: best}, me)[me]
        assert own.best_payoff[0, 0] == pytest.approx(expected, rel=1e-10)


@each_form
def test_a_runs_scores_do_not_depend_on_its_batch(game):
    policies = random_policies(game, runs=37)
    alone = metrics(game, {role: policy[20:21].copy() for role, policy in policies.items()})
    np.testing.assert_equal(alone, {k: v[20:21] for k, v in metrics(game, policies).items()})


@each_form
def test_every_action_has_a_label(game):
    for name, role in game.roles.items():
        assert len(set(game.labels[name])) == role.actions


def test_measures_of_plans_worked_by_hand():
    plans = np.zeros((1, 1, 1, 27))
    plans[..., [18, 26, 2]] = 0.5, 0.2, 0.3  # 4/0/0, 4/4/4 and 0/0/4
    game = lg.BestShot(strategy_method=True)
    measures = game.measures(game.uniform_policies() | {"second": plans})
    assert measures["p_second_answers_4"] == pytest.approx(0.7)

    measures = lg.Centipede().measures(lg.Centipede().uniform_policies())
    assert measures["strategy_second"] == pytest.approx(2 - 1 / 64)
    assert measures["p_take_at_once_second"] == 0.5

    demands = np.array([0, 0, 0.4, 0, 0, 0, 0.3, 0.3, 0]).reshape(1, 1, 1, 9)
    policies = lg.Ultimatum().uniform_policies() | {"proposer": demands}
    assert lg.Ultimatum().measures(policies)["modal_demand"] == 3


@pytest.mark.parametrize(
    "settings", [{}, {"laboratory": True}, {"n_buyers": 50, "population": 20}], ids=str
)
def test_untrained_buyers_pay_the_highest_of_uniform_bids(settings):
    game = lg.Market(**settings)
    prices = np.arange(0, 1001, 5) if game.laboratory else np.array(PRICES)
    price = np.diff(np.linspace(0, 1, len(prices) + 1) ** game.n_buyers) @ prices
    scores = metrics(game, game.uniform_policies())
    assert scores["price"] == pytest.approx(price)
    assert scores["payoff_buyer"] == pytest.approx((game.value - price) / 2 / game.n_buyers)


def episode(env, actions, seed=0):
    """What each mover saw, and the payoffs."""
    env.reset(seed=seed)
    seen = []
    for action in actions:
        seen.append((env.agent_selection, int(env.last()[0])))
        env.step(action)
    assert all(env.terminations.values())
    return seen, list(env.rewards.values())


@pytest.mark.parametrize(
    ("name", "settings", "actions", "payoffs"),
    [
        ("ultimatum", {}, [6, 1], [7, 3]),
        ("ultimatum", {}, [6, 0], [0, 0]),
        ("ultimatum", {"strategy_method": True}, [6, 6], [7, 3]),
        ("ultimatum", {"strategy_method": True}, [6, 5], [0, 0]),
        ("ultimatum", {"laboratory": True}, [199, 1], [995, 5]),
        ("market", {"n_buyers": 3}, [4, 10, 0, 1], [0, 0.25, 0, 9.75]),
        ("market", {"n_buyers": 2}, [4, 10, 0], [0, 0, 0]),
        ("market", {"n_buyers": 2, "strategy_method": True}, [4, 3, 4], [6, 0, 4]),
        ("market", {"n_buyers": 2, "strategy_method": True}, [4, 3, 5], [0, 0, 0]),
        ("market", {"n_buyers": 2, "laboratory": True}, [0, 199, 1], [0, 5, 995]),
        ("best_shot", {}, [0, 2], [3.7, 0.42]),
        ("best_shot", {"strategy_method": True}, [0, 18], [3.7, 0.42]),
        ("best_shot", {"laboratory": True}, [21, 1], [-6.72, 9.68]),
        ("centipede", {}, [0], [4, 1]),
        ("centipede", {}, [1, 1, 1, 0], [3, 11]),
        ("centipede", {}, [1] * 12, [256, 64]),
        ("centipede", {"strategy_method": True}, [6, 5], [44, 180]),
    ],
)
def test_matches_played_by_hand(name, settings, actions, payoffs):
    env = pettingzoo.make("aec", f"learngames/{name}-v0", **settings)
    assert episode(env, actions)[1] == payoffs


@pytest.mark.parametrize("strategy_method", [False, True])
def test_no_buyer_sees_anothers_bid(strategy_method):
    env = lg.GameEnv(lg.Market(n_buyers=3, strategy_method=strategy_method), rounds=2)
    views = set()
    for bids in itertools.product([0, 4, 10], repeat=3):
        env.reset(seed=0)
        view = []
        for bid in bids:
            view.append(repr(env.last()))
            env.step(bid)
            view.append(
                repr([(env.observe(a), env.infos[a], env.rewards[a]) for a in env.agents[:3]])
            )
        views.add(tuple(view))
        assert env.last()[0] == (0 if strategy_method else max(bids))
    assert len(views) == 1


def test_a_tie_is_drawn_fairly_among_the_highest_bidders():
    env = lg.GameEnv(lg.Market(n_buyers=4))
    payoffs = np.array([episode(env, [9, 3, 9, 9, 1], seed)[1] for seed in range(900)])
    assert (payoffs[:, :4].sum(axis=1) == 1).all()
    np.testing.assert_allclose(payoffs.mean(axis=0), [1 / 3, 0, 1 / 3, 1 / 3, 9], atol=0.05)


def test_forgone_payoffs_in_the_market():
    env = lg.GameEnv(lg.Market(n_buyers=3, strategy_method=True))
    episode(env, [2, 6, 4, 8])
    assert env.forgone_payoffs("buyer_0").tolist() == [0] * 8 + [2, 1, 0.25]
    assert env.forgone_payoffs("seller_0").tolist() == [6] * 7 + [0] * 4


def test_roles_can_follow_different_rules_on_both_engines():
    game = lg.Market(n_buyers=9, population=2)
    agents = {"buyer": lg.ErevRoth(experimentation=0.05), "seller": lg.Cross(rescale=True)}
    kernel, env = (
        lg.simulate(game, agents, runs=2, periods=40, engine=engine) for engine in ("kernel", "env")
    )
    assert kernel.policies["buyer"].shape == (2, 18, 1, 11)
    np.testing.assert_equal(kernel.policies, env.policies)


@pytest.mark.parametrize(
    ("kind", "settings", "named"),
    [
        (lg.BestShot, {"laboratory": True, "strategy_method": True}, "strategy_method"),
        (lg.Market, {"n_buyers": 1}, "n_buyers"),
        (lg.Market, {"n_buyers": 10**9}, "n_buyers"),
        (lg.Market, {"edges": [(0, 0)]}, "edges"),
    ],
)
def test_impossible_games_are_refused(kind, settings, named):
    with pytest.raises(lg.InputError, match=named):
        kind(**settings)
