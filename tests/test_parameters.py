"""What games and rules have as models of parameters."""

import copy
import inspect
import pydoc

import pytest
from pydantic import Field

import learngames as lg
from learngames.parameters import named_subclasses

BUILT_IN = [
    kind
    for base in (lg.Game, lg.Rule)
    for kind in named_subclasses(base).values()
    if kind.built_in() and kind.__name__ in lg.__all__
]


@pytest.mark.parametrize("kind", BUILT_IN)
def test_help_shows_every_parameter_with_its_default_and_meaning(kind):
    signature = inspect.signature(kind).parameters
    assert signature.keys() == kind.model_fields.keys()
    section = kind.__doc__.partition("Parameters\n----------\n")[2].partition("\n\n")[0]
    described = {
        name for line in section.splitlines() if line[0] != " " for name in line.split(", ")
    }
    assert described == signature.keys()
    assert "pydantic_" not in pydoc.render_doc(kind)


def test_help_fits_on_two_screens():
    text = pydoc.plain(pydoc.render_doc(lg.SoftmaxQ))
    assert "learning_rate=0.1" in text
    assert len(text.splitlines()) <= 80


def test_copy_replace_validates_and_forgets_tables():
    game = lg.CheapTalk(n_states=3)
    assert len(game.states) == 3
    assert len(copy.replace(game, n_states=4).states) == 4
    with pytest.raises(lg.InputError, match="n_states"):
        copy.replace(game, n_states=1)


def test_parameters_by_position():
    class Mine(lg.SoftmaxQ):
        first: float = Field(0.0, kw_only=False)

    assert Mine(2).first == 2
    with pytest.raises(lg.InputError, match="first is given twice"):
        Mine(2, first=3)
    with pytest.raises(lg.InputError, match="only first may be given without a name"):
        Mine(2, 3)


def test_a_users_class_is_not_built_in_whatever_it_is_called():
    class SoftmaxQ(lg.SoftmaxQ):
        __module__ = "learngames.mine"
        name = "softmax-q"

    assert not SoftmaxQ.built_in()
    assert named_subclasses(lg.Rule)["softmax-q"] is lg.SoftmaxQ


def test_keys_tell_signs_and_types_apart():
    class Mine(lg.SoftmaxQ):
        x: int | float = 0

    assert len({Mine(x=x).kernel_key() for x in (1, 2.5, 7.5, 0.0, -1.5)}) == 4


@pytest.mark.filterwarnings("ignore:Field name")
def test_a_parameter_is_never_hidden_by_a_property():
    class Mine(lg.Rule):
        decay_rate: float = 0.3

    class Child(Mine):
        pass

    assert (Mine().decay_rate, Child().decay_rate, Child(decay_rate=0.5).decay_rate) == (
        0.3,
        0.3,
        0.5,
    )
    with pytest.raises(lg.InputError, match="no parameter can be called 'players'"):

        class Contest(lg.Game):
            players: int = 6
