"""OpenSpiel reads our Gambit files, and finds in them the payoffs and gains that we compute."""

import re
from fractions import Fraction

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import expected_game_score, exploitability
from open_spiel.python.policy import TabularPolicy

import learngames as lg
from learngames.games.core.gambit import fractions

RNG = np.random.default_rng(0)
GAMES = {
    "cheap-talk": lg.CheapTalk(),
    "cheap-talk-variant": lg.CheapTalk(n_states=4, bias=0.495, loss="fourth", prior="increasing"),
    "cheap-talk-noisy": lg.CheapTalk(n_states=3, noise=0.1),
    "lewis": lg.SenderReceiver.lewis(),
    "beer-quiche": lg.SenderReceiver.beer_quiche(),
    "arbitrary-floats": lg.SenderReceiver(RNG.random(3), *RNG.normal(size=(2, 3, 2, 4))),
    "matrix": lg.MatrixGame(
        [[1 / 3, 2], [1, 7], [2, -1e-3]],
        [[3, 6], [7.25, 1], [6, 7]],
        row_strategies=['say "no"', "back\\", "two\nlines"],
    ),
} | {
    f"{game.name}{'-plans' * plans}": game.replace(strategy_method=plans)
    for game in (lg.Ultimatum(), lg.Market(n_buyers=2), lg.BestShot(), lg.Centipede())
    for plans in (False, True)
}


def random_policies(game):
    rng = np.random.default_rng(1)
    return {
        name: rng.dirichlet(np.ones(role.actions), (1, role.seats, role.observations))
        for name, role in game.roles.items()
    }


def by_seat(arrays):
    return [member for array in arrays for member in array[0]]


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_openspiel_finds_our_payoffs_and_gains_in_the_tree(game, tmp_path):
    lg.write_gambit(game, tmp_path / "game.efg")
    loaded = pyspiel.load_efg_game((tmp_path / "game.efg").read_text())
    policies, theirs = random_policies(game), TabularPolicy(loaded)
    for state in theirs.states:
        seen = int(state.information_state_string().rpartition(" sees ")[2])
        row = by_seat(policies.values())[state.current_player()][seen]
        theirs.policy_for_key(state.information_state_string())[state.legal_actions()] = row
    payoffs = expected_game_score.policy_value(loaded.new_initial_state(), [theirs] * 3)
    gains = exploitability.nash_conv(loaded, theirs, return_only_nash_conv=False)

    ours = game.prospects(policies).values()
    np.testing.assert_allclose(payoffs, by_seat(own.payoff for own in ours), atol=1e-12)
    own_gains = by_seat(own.best_payoff - own.payoff for own in ours)
    np.testing.assert_allclose(gains.player_improvements, own_gains, atol=1e-12)


@pytest.mark.parametrize("name", [name for name, game in GAMES.items() if game.simultaneous])
def test_openspiel_finds_our_action_values_in_the_table(name, tmp_path):
    game = GAMES[name]
    lg.write_gambit(game, tmp_path / "game.nfg", strategy_names=False)
    loaded = pyspiel.load_nfg_game((tmp_path / "game.nfg").read_text())
    policies = random_policies(game)
    mixtures = [policy[0] for policy in by_seat(policies.values())]
    values = [np.zeros_like(mixture) for mixture in mixtures]
    for profile in np.ndindex(*map(len, mixtures)):
        state = loaded.new_initial_state()
        state.apply_actions(profile)
        chances = [mixture[action] for mixture, action in zip(mixtures, profile, strict=True)]
        for seat, action in enumerate(profile):
            values[seat][action] += np.prod(chances) / chances[seat] * state.returns()[seat]
    ours = by_seat(own.values for own in game.prospects(policies).values())
    for theirs, own in zip(values, ours, strict=True):
        np.testing.assert_allclose(theirs, own[0], atol=1e-12)


def test_strategies_keep_their_names_in_the_characters_that_gambit_takes(tmp_path):
    game = lg.MatrixGame(
        [[3, 0], [5, 1]],
        [[3, 5], [0, 1]],
        row_strategies=["coope\u0301rer", " dévier\u00a0 seul"],
        column_strategies=["α", 'x ≠ "y"\x07'],
    )
    rows, columns = '{ "cooperer" "devier seul" }', """{ "<U+03B1>" "x <U+2260> 'y'<U+0007>" }"""
    for name in ("game.nfg", "game.efg"):
        lg.write_gambit(game, tmp_path / name)
    assert (tmp_path / "game.nfg").read_text().splitlines() == [
        f'NFG 1 R "MatrixGame" {{ "row_0" "column_0" }} {{ {rows} {columns} }}',
        *["", "3 3", "5 0", "0 5", "1 1"],
    ]
    assert all(names in (tmp_path / "game.efg").read_text() for names in (rows, columns))


def test_cheap_talk_is_written_exactly(tmp_path):
    lg.write_gambit(lg.CheapTalk(bias=0.105), tmp_path / "game.efg")
    text = (tmp_path / "game.efg").read_text()
    assert "." not in text
    assert text.count(" 1/6") >= 6
    written = [tuple(map(Fraction, pair)) for pair in re.findall(r"\nt .*{ (\S+) (\S+) }", text)]
    misses = [Fraction(a, 10) - Fraction(s, 5) for s, _, a in np.ndindex(6, 6, 11)]
    assert written == [(-((miss - Fraction("0.105")) ** 2), -(miss**2)) for miss in misses]


@pytest.mark.parametrize("name", ["arbitrary-floats", "cheap-talk-noisy", "market"])
def test_probabilities_sum_to_exactly_one(name, tmp_path):
    lg.write_gambit(GAMES[name], tmp_path / "game.efg")
    lotteries = re.findall(r"\nc .*{ (.*) }", (tmp_path / "game.efg").read_text())
    assert {sum(map(Fraction, lottery.split()[1::2])) for lottery in lotteries} == {1}


def test_typed_numbers_keep_their_value():
    numbers = np.array([1e-20, 0.1 + 0.2, 0.3, 1 / 3, 123456.789, 1e15, -0.0])
    expected = ["1e-20", "3/10", "3/10", "1/3", "123456.789", "1e15", "0"]
    assert fractions(numbers).tolist() == [Fraction(text) for text in expected]


@pytest.mark.parametrize(
    ("game", "name", "message"),
    [
        (lg.Market(), "game.efg", "2,000,000 leaves"),
        (lg.Market(strategy_method=True), "game.nfg", "2,000,000 leaves"),
        (lg.CheapTalk(n_states=200), "game.efg", "2,000,000 leaves"),
        (lg.CheapTalk(), "game.nfg", "write .efg"),
        (lg.CheapTalk(), "game.txt", r"\.efg or \.nfg"),
        (lg.CheapTalk(population=2), "game.efg", "one match"),
        (lg.Pricing(n_prices=3), "game.nfg", "memory"),
    ],
)
def test_a_refusal_leaves_the_file_alone(game, name, message, tmp_path):
    (tmp_path / name).write_text("earlier work")
    with pytest.raises(lg.InputError, match=message):
        lg.write_gambit(game, tmp_path / name)
    assert (tmp_path / name).read_text() == "earlier work"
