"""Games played move by move, with memory or with many players, and rules that a user wrote."""

import numpy as np
import pandas as pd
import pytest

import learngames as lg
from learngames.ops import softmax, where

PAYOFFS = np.array([[1, 0, 4], [3, 1, 0], [0, 2, 1]])
GAME = lg.MatrixGame(PAYOFFS, PAYOFFS.T)


class Curious(lg.Rule):
    """Logit choice by mean payoff, with a bonus or a penalty for actions that were seldom tried."""

    keeps = {"counts": "per action"}
    precision: float = 1.0
    bonus: float = 1.0
    first: tuple[float, ...] = (0.0, 0.0, 0.0)

    def start(self, player, uniforms):
        return {"values": self.first, "counts": 1.0}

    def weight(self, values, period, counts):
        extra = self.bonus / counts if self.bonus > 0 else self.bonus * where(counts > 1, 0.0, 1.0)
        return softmax(values + extra, self.precision)

    def update(self, values, outcome, counts):
        counts = counts + outcome.played
        means = values + outcome.played * (outcome.payoff - values) / counts
        return {"values": means, "counts": counts}


def test_a_rule_with_two_tables_a_branch_and_estimated_entries():
    truth = Curious(precision=1.5, bonus=-1, first=(1, 2, 0.5))
    choices = lg.simulate_choices(GAME, truth, subjects=400, rounds=20).drop(columns="role")
    bounds = {"precision": (0.1, 5), "bonus": (-3, 3), "first": (-2, 4)}
    rule = lg.fit(choices, models=Curious(), bounds=bounds, folds=0, starts=2).rule("Curious")
    assert [rule.precision, rule.bonus, *rule.first] == pytest.approx([1.5, -1, 1, 2, 0.5], abs=0.3)


def test_random_first_values_are_averaged_over():
    # From shares (u, v), each choice that pays 0 has the chance u / (u + v) or v / (u + v).
    choices = pd.DataFrame({"subject": 1, "round": [1, 2, 3], "choice": [0, 0, 1], "payoff": 0})
    fits = lg.fit(choices, models={"r": lg.ErevRoth(initial="random")}, draws=4096)
    u, v = np.random.default_rng(0).random((2, 400_000))
    share = u / (u + v)
    expected = [0.5, np.mean(share**2) / 0.5, np.mean(share**3) / np.mean(share**2)]
    assert fits.predictions("r").p_0.tolist() == pytest.approx(expected, abs=2e-3)
    likelihood = np.mean(share**2 * (1 - share))
    assert fits.table.log_likelihood[0] == pytest.approx(np.log(likelihood), abs=5e-3)


@pytest.mark.parametrize(
    ("game", "rule"),
    [
        (lg.Centipede(), lg.ErevRoth(strength=30, forgetting=0.2)),
        (lg.CheapTalk(n_states=4), lg.SoftmaxQ(initial="zero", decay=0.05)),
        (lg.Market(n_buyers=3), lg.ErevRoth(forgetting=0.1, experimentation=0.1)),
        (lg.Cournot(), lg.EWA()),
        (GAME.replace(memory=1), lg.SoftmaxQ(initial="zero", learning_rate=0.5, discount=0.9)),
    ],
    ids=lambda each: type(each).__name__,
)
def test_predictions_are_the_policies_that_simulate_had(game, rule):
    rounds = 25
    choices = lg.simulate_choices(game, rule, subjects=len(game.seats), rounds=rounds)
    run = lg.simulate(game, rule, periods=rounds, log=range(1, 26), record=range(rounds))
    fits = lg.fit(choices, game, models={"true": rule})
    for role, plays in run.plays.groupby("role"):
        plays = plays.sort_values(["member", "period", "observation"])
        policies = run.history[role][0].reshape(rounds, -1, *game.player(role).shape)
        expected = policies[plays.period - 1, plays.member, plays.observation]
        if isinstance(rule, lg.SoftmaxQ):  # a recorded policy has the last period's temperature
            expected = expected ** np.exp(run.agents[role].decay)
            expected /= expected.sum(axis=1, keepdims=True)
        found = fits.predictions("true", role).filter(like="p_")
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_round_without_a_move_passes_unless_it_was_spent_in_another_role():
    rows = [(1, 1, "second"), (1, 2, "first"), (1, 4, "second"), (2, 3, "first")]
    data = pd.DataFrame(rows, columns=["subject", "round", "role"])
    data = data.assign(observation=0, choice="take", payoff=5)
    _, second = lg.fit(data, lg.Centipede(), models="random").choices.panels
    assert second.periods.tolist() == [1, 3]


def test_a_game_played_move_by_move_needs_observations():
    choices = lg.simulate_choices(lg.Ultimatum(), lg.ErevRoth(), subjects=4, rounds=30)
    with pytest.raises(lg.InputError, match="no column 'observation'.*responder"):
        lg.fit(choices.drop(columns="observation"), lg.Ultimatum())
    with pytest.raises(lg.InputError, match="observation '77' is not an observation"):
        lg.fit(choices.assign(observation=77), lg.Ultimatum())
    fits = lg.fit(choices, lg.Ultimatum(), models="equilibrium")
    rejections = (choices.query("role == 'responder'").choice == "reject").mean()
    assert fits.table.qdm[1] == pytest.approx(2 * rejections)


def test_forgone_payoffs_are_averaged_over_chance():
    market = lg.Market(n_buyers=2, strategy_method=True)
    columns = {"subject": [1, 2, 3], "round": 1, "group": 1, "choice": [5, 3, 2]}
    data = pd.DataFrame(columns | {"role": ["buyer", "buyer", "seller"], "payoff": [5, 0, 5]})
    buyers = lg.fit(data, market, models="random").choices.panels[0]
    assert buyers.forgone[buyers.opponents[0], 2:6].tolist() == [0, 3.5, 6, 5]


def test_the_others_choices_from_columns_groups_or_a_total():
    game = lg.PublicGoods(n_players=3, endowment=4)
    data = pd.DataFrame({"subject": [1, 2, 3], "round": 1, "choice": [0, 4, 1]})
    data = data.assign(left=[4, 0, 0], right=[1, 1, 4], team=1, pot=5)
    for options in ({"opponent": ["left", "right"]}, {"group": "team"}, {"total": "pot"}):
        (panel,) = lg.fit(data, game, models="random", **options).choices.panels
        assert panel.forgone[panel.opponents, 0].tolist() == pytest.approx([6, 4.4, 5.6])
    for options, message in [
        ({"opponent": "left"}, "a column for each of the 2 other seats"),
        ({"total": "right"}, "right '1' is no sum of this choice and those of 2 others"),
        ({"game": game.replace(n_players=2), "group": "team"}, "holds more subjects than"),
    ]:
        with pytest.raises(lg.InputError, match=message):
            lg.fit(data, **{"game": game} | options)


def test_a_total_is_refused_where_more_than_the_sum_matters():
    weakest = np.indices((3, 3, 3)).min(axis=0)

    class WeakestLink(lg.Game):
        @property
        def roles(self):
            return {"player": lg.Role(1, 3, seats=3)}

        def play(self, members):
            first, second, third = yield from lg.all_choose(3)
            return [self.least[first, second, third]] * 3

        @lg.table
        def least(self):
            return weakest

    data = pd.DataFrame({"subject": 1, "round": [1, 2], "choice": [0, 2], "pot": 4})
    with pytest.raises(lg.InputError, match="does not settle the payoff"):
        lg.fit(data, WeakestLink(), total="pot")


def test_another_equilibrium_can_be_picked():
    stag = lg.MatrixGame([[4, 0], [3, 3]], [[4, 3], [0, 3]])
    choices = pd.DataFrame({"subject": 1, "round": range(10), "choice": [0] * 9 + [1], "payoff": 3})

    def qdm(**options):
        return lg.fit(choices, stag, models="equilibrium", **options).table.qdm[0]

    assert qdm() == pytest.approx(1.8)  # the logit branch ends at the safe equilibrium
    for number, solution in enumerate(lg.nash_equilibria(stag)):
        p = solution.policies["row"][0, 0]
        expected = pytest.approx(2 * (0.9 * (1 - p) ** 2 + 0.1 * p**2))
        assert qdm(equilibrium=number) == expected
        assert qdm(equilibrium=solution) == qdm(equilibrium=solution.policies) == expected


def test_simulated_subjects_come_from_the_log_in_any_number():
    choices = lg.simulate_choices(GAME, lg.ErevRoth(), subjects=2_006, rounds=2)
    assert choices.groupby("session").subject.nunique().tolist() == [1_002, 1_004]
    rows = choices.query("role == 'row'")
    assert rows.payoff.tolist() == PAYOFFS[rows.choice, rows.opponent].tolist()
    first, second = (part.choice.to_numpy()[:500] for _, part in rows.groupby("session"))
    assert (first == second).mean() < 0.5
    with pytest.raises(lg.InputError, match="multiple of 2"):
        lg.simulate_choices(GAME, lg.ErevRoth(), subjects=3, rounds=2)
