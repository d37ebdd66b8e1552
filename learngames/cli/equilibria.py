"""``learngames equilibria``."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from learngames.errors import InputError

_CHEAP_TALK = Parameter(group=Group("Cheap talk"))


def equilibria(
    file: Path | None = None,
    /,
    *,
    bias: Annotated[float | None, _CHEAP_TALK] = None,
    n_states: Annotated[int | None, _CHEAP_TALK] = None,
    n_messages: Annotated[int | None, _CHEAP_TALK] = None,
    n_actions: Annotated[int | None, _CHEAP_TALK] = None,
    loss: Annotated[str | None, _CHEAP_TALK] = None,
    prior: Annotated[list[str] | None, _CHEAP_TALK, Parameter(consume_multiple=True)] = None,
    noise: Annotated[float | None, _CHEAP_TALK] = None,
) -> None:
    """Print the partitional equilibria of cheap talk, or the Nash equilibria of another game.

    Parameters
    ----------
    file
        A TOML file with a table named game. Without one, the game is cheap talk.
    bias
        How far the sender's ideal action lies above the state; by default 0.1.
    n_states
        The number of states; by default 6.
    n_messages
        The number of messages; by default one a state.
    n_actions
        The number of actions; by default twice the states, less one.
    loss
        quadratic (the default), absolute or fourth.
    prior
        uniform (the default), increasing, decreasing, or a weight for each state: 1,2,1.
    noise
        The chance that a message is garbled. Partitions define equilibria only at 0.
    """
    from learngames.analysis.equilibria_table import equilibria_report
    from learngames.games.cheap_talk import CheapTalk
    from learngames.games.core.game_file import read_game
    from learngames.terminal import print_table

    words = " ".join(prior or []).replace(",", " ").split()
    asked: dict[str, Any] = {"n_states": n_states, "n_messages": n_messages, "n_actions": n_actions}
    asked |= {"bias": bias, "loss": loss, "noise": noise}
    asked["prior"] = words[0] if len(words) == 1 else words or None
    changes = {name: value for name, value in asked.items() if value is not None}
    game = read_game(file) if file else CheapTalk()
    if isinstance(game, CheapTalk):
        game = game.replace(**changes)
        title = f"Partitional equilibria at bias {game.bias:g}"
    elif changes:
        option = next(iter(changes)).replace("_", "-")
        raise InputError(f"--{option} is a parameter of cheap talk, and {file} has another game")
    else:
        title = "Nash equilibria"
    table, note = equilibria_report(game)
    print_table(title, table)
    print(note)
