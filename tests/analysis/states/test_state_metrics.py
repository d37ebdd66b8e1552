"""Metrics with a state, against hand-worked numbers and against plain dense algebra."""

import itertools

import numpy as np
import pytest
from own_states import DILEMMA, GRIM, TIT_FOR_TAT, Fishery, dilemma

import learngames as lg
from learngames.analysis.metrics import check_metrics
from learngames.analysis.states import long_run
from learngames.games.core.moves import play_out
from learngames.games.normal_form import NormalForm


def both(policy):
    return {"row": policy, "column": policy}


def test_tit_for_tat_stays_in_the_cycle_that_it_starts_in():
    scores = lg.score(dilemma(), both(TIT_FOR_TAT), state=[0, 1, 2, 3])
    assert scores.payoff_row.tolist() == [3, 2.5, 2.5, 1]
    assert scores.cycle_length.tolist() == [1, 2, 2, 1]
    drawn = lg.score(dilemma(), both(TIT_FOR_TAT))
    assert (drawn.payoff_row, drawn.cycle_length) == (2.25, 1.5)


@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
@pytest.mark.parametrize("discount", [0, 0.3, 0.5, 0.9])
def test_grim_trigger_holds_from_a_discount_of_one_half(discount, unit):
    scores = lg.score(dilemma(unit), both(GRIM), discount=discount, state=0)
    gain = max((1 - discount) * 5 + discount * 1 - 3, 0)
    assert scores.gain_row / unit == pytest.approx(gain, abs=1e-12)
    assert scores.nash_gap == pytest.approx(gain / 5, abs=1e-12)
    assert scores.is_nash == scores.is_subgame_perfect == (discount >= 0.5)


def test_tit_for_tat_is_an_equilibrium_on_the_path_only():
    scores = lg.score(dilemma(), both(TIT_FOR_TAT), discount=0.9, state=0)
    assert scores.is_nash
    assert not scores.is_subgame_perfect


def test_each_role_replies_at_its_own_discount():
    scores = lg.score(dilemma(), both(GRIM), discount={"row": 0.9, "column": 0}, state=0)
    assert (scores.gain_row, scores.gain_column) == pytest.approx((0, 2))


def test_a_deviation_that_pays_only_if_it_is_kept_up_is_found():
    """Each punishes a first defection, but gives in to one who defects twice running."""
    remembered = list(itertools.product(range(2), repeat=4))  # own, other, own, other
    column = [int(last and not before) for _, before, _, last in remembered]
    policies = both(np.eye(2)[column])
    scores = lg.score(dilemma(memory=2), policies, discount=0.9, state=0)
    assert scores.gain_row == pytest.approx(5 - 0.1 * 0.9 * 4 - 3)
    assert (scores.one_shot_gap, scores.is_nash) == (0, False)


def test_one_deviation_is_weighed_against_its_punishment():
    scores = lg.score(dilemma(), both(GRIM), discount=0.25, state=0)
    assert scores.one_shot_gap == pytest.approx((0.75 * 5 + 0.25 * 1 - 3) / 5)


def test_the_path_is_seen_from_each_seat():
    """The row player always defects on a column player who cooperates only on that path."""
    policies = {"row": [0, 1], "column": np.eye(2)[[1, 0, 1, 1]]}
    scores = lg.score(dilemma(), policies, state=[2, 3])
    assert scores.suboptimal_mass_column.tolist() == [1, 0]


@pytest.mark.parametrize("tremble", [1e-3, 1e-10])
def test_rare_mistakes_decide_the_long_run(tremble):
    noisy = TIT_FOR_TAT * (1 - 2 * tremble) + tremble
    assert lg.score(dilemma(), both(noisy), state=0).payoff_row == pytest.approx(2.25, abs=1e-12)


def test_mistakes_too_rare_for_any_run_do_not():
    assert lg.score(dilemma(), both(TIT_FOR_TAT + 1e-40), state=0).payoff_row == 3


def test_a_mixed_equilibrium_with_memory_is_recognised():
    pennies = lg.MatrixGame([[1, -1], [-1, 1]], [[-1, 1], [1, -1]], memory=1)
    near, far = (
        lg.score(pennies, {"row": [p, 1 - p], "column": [0.5, 0.5]}, discount=0.9)
        for p in (0.5001, 0.515)
    )
    assert (near.is_nash, near.is_subgame_perfect, far.is_nash) == (True, True, False)
    assert np.isnan(near.cycle_length)


def dense_model(game):
    """Transitions (state, *actions, state) and payoffs (state, *actions, seat), played on ints."""
    actions, states = game.numbering.actions, game.state_count
    moves, payoffs = (
        np.zeros((states, *actions, states)),
        np.zeros((states, *actions, len(actions))),
    )
    for state, *profile in np.ndindex(states, *actions):
        for luck, chance in enumerate(game.lotteries.get("growth", [1])):

            def answer(move, profile=profile, luck=luck):
                return profile[move.seat] if isinstance(move, lg.Choice) else luck

            end = play_out(game.match(game.seated, state), answer)
            moves[state, *profile, end.state] += chance
            payoffs[state, *profile] += chance * np.array(end.payoffs)
    return moves, payoffs


def averaged(table, strategies, keep=None):
    for seat in reversed(range(len(strategies))):
        if seat != keep:
            table = np.einsum("sa...,sa->s...", np.moveaxis(table, 1 + seat, 1), strategies[seat])
    return table


def random_policy(rng, shape, purity):
    mixed = rng.dirichlet(np.ones(shape[1]), shape[0])
    pure = np.eye(shape[1])[mixed.argmax(axis=1)]
    return np.where(rng.random((shape[0], 1)) < purity, pure, mixed)


GAMES = {
    "memory 2": dilemma(memory=2),
    "three unlike players": NormalForm(np.random.default_rng(0).random((3, 2, 3, 2)), memory=1),
    "own state": Fishery(),
    "own state and memory": Fishery(capacity=3, memory=1),
}


@pytest.mark.parametrize("dense_up_to", [1000, 0], ids=["elimination", "krylov"])
@pytest.mark.parametrize("name", GAMES)
def test_against_dense_algebra(name, dense_up_to, monkeypatch):
    monkeypatch.setattr(long_run, "MAX_DENSE", dense_up_to)
    game, rng, discount = GAMES[name], np.random.default_rng(1), 0.8
    moves, payoffs = dense_model(game)
    states = np.arange(game.state_count)
    for purity in (0, 0.7, 0.9, 1):
        policies = {r: random_policy(rng, game.player(r).shape, purity) for r in game.roles}
        played = [policies[r][game.observation(s, states)] for s, r in enumerate(game.seats)]
        chain, earned = averaged(moves, played), averaged(payoffs, played)
        limit = np.linalg.matrix_power((chain + np.eye(len(states))) / 2, 2**16)
        scores = lg.score(game, policies, discount=discount, state=states[-1])
        for seat, role in enumerate(game.seats):
            after, now = averaged(moves, played, seat), averaged(payoffs, played, seat)[..., seat]
            best = present = np.zeros(len(states))
            for _ in range(150):
                best = ((1 - discount) * now + discount * after @ best).max(axis=1)
                present = (1 - discount) * earned[:, seat] + discount * chain @ present
            assert scores[f"payoff_{role}"] == pytest.approx(limit[-1] @ earned[:, seat], abs=1e-6)
            assert scores[f"gain_{role}"] == pytest.approx(limit[-1] @ (best - present), abs=1e-6)
        if isinstance(game, Fishery):
            stock = limit[-1] @ (states // game.numbering.histories)
            assert scores.stock == pytest.approx(stock, abs=1e-6)


def test_a_games_measures_are_averaged_over_the_cycle():
    game = lg.Ultimatum(strategy_method=True, memory=1)
    alternating = np.eye(9)[np.where(np.arange(81) // 9 == 2, 6, 2)]
    scores = lg.score(game, {"proposer": alternating, "responder": np.eye(9)[4]})
    assert (scores.demand, scores.rejection_rate) == pytest.approx((5, 0.5))


def test_the_table_of_a_simulation_is_the_score_of_its_policies():
    rule = lg.EpsilonGreedyQ(discount=0.7, decay=1e-2)
    result = lg.simulate(Fishery(), rule, runs=4, periods=300)
    scores = lg.score(Fishery(), result.policies, discount=0.7, state=result.table.state)
    for column in ("payoff_skiff", "gain_trawler", "stock"):
        np.testing.assert_array_equal(scores[column], result.table[column])


@pytest.mark.parametrize(("discount", "earned"), [(0.1, 1), (0.45, 2.5), (0.9, 3)])
def test_a_q_learner_finds_the_best_reply_to_tit_for_tat(discount, earned):
    """Always defecting is best below a discount of 1/4, alternating up to 2/3, then cooperating."""
    rule = lg.EpsilonGreedyQ(discount=discount, decay=1e-4)
    table = lg.simulate(dilemma(), {"row": rule, "column": TIT_FOR_TAT}, runs=16, workers=1).table
    assert table.payoff_row.tolist() == [earned] * 16
    assert table.gain_row.max() < 1e-12


def test_mixed_policies_of_four_firms_are_refused_with_the_size():
    game = lg.Pricing(n_firms=4)
    check_metrics(game, pure=True)
    with pytest.raises(lg.InputError, match="2,562,890,625 transitions"):
        check_metrics(game)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"discount": 1}, "below 1"),
        ({"discount": "high"}, "below 1"),
        ({"discount": {"row": 0.5}}, "no value for column"),
        ({"state": 4}, "from 0 to 3"),
        ({"state": 0.5}, "whole number"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(lg.InputError, match=message):
        lg.score(dilemma(), both(GRIM), **options)


def test_a_discount_needs_a_state():
    with pytest.raises(lg.InputError, match="no round bears on the next"):
        lg.score(lg.MatrixGame(DILEMMA, DILEMMA.T), both([1, 0]), discount=0.9)
