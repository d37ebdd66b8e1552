"""The options of `fit` and of ``learngames fit``. This module is quick to import."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict, cast

from pydantic import create_model

from learngames.errors import InputError, unknown
from learngames.parameters import Parameters
from learngames.signatures import option

MAX_STRATEGIES = 1_000

Name = int | float | str
Titles = str | Sequence[str] | None
TitleByRole = str | Mapping[Any, str]
NamesByRole = Sequence[Name] | Mapping[Any, Sequence[Name]] | None


class FitOptions(TypedDict, total=False):
    models: Annotated[
        str | Sequence[Any] | Mapping[str, Any] | Any,
        option(
            None,
            "The models to fit; by default all that the data allows. Names joined by + are a "
            "mixture of types. In Python a model may be a rule.",
        ),
    ]
    subject: Annotated[
        Titles, option(None, "The column or columns that identify a subject; by default subject.")
    ]
    round: Annotated[
        Titles,
        option(
            None,
            "The column of round numbers, or several such as supergame and period; by default "
            "round or period.",
        ),
    ]
    choice: Annotated[
        TitleByRole,
        option("choice", "The column of choices, or one for each role: --choice sender=message."),
    ]
    payoff: Annotated[
        str | None,
        option(None, 'The column of payoffs; by default payoff, if there is one. "" ignores it.'),
    ]
    opponent: Annotated[
        Titles,
        option(
            None,
            "The column of the opponent's choices, or one for each other seat; by default "
            "opponent or other_choice, if there is one.",
        ),
    ]
    group: Annotated[
        Titles,
        option(
            None,
            "The column that numbers the matches of a round, from which the others' choices are "
            "found; by default group, if there is one.",
        ),
    ]
    total: Annotated[
        str | None,
        option(
            None,
            "The column of the sum of all choices in the match, the subject's own included, in a "
            "game where only that sum matters.",
        ),
    ]
    role: Annotated[
        str | None,
        option(
            None,
            "The column of roles, or the game's role that everyone has; by default role, if there "
            "is one.",
        ),
    ]
    observation: Annotated[
        TitleByRole | None,
        option(
            None,
            "The column of what the subject saw before choosing, or a column for each role; by "
            "default observation, if the game needs one.",
        ),
    ]
    sheet: Annotated[
        int | str | Sequence[int | str] | None,
        option(
            None,
            "The z-Tree treatment, oTree app or worksheet to read, if several hold choices. "
            "Several may be listed.",
        ),
    ]
    strategies: Annotated[
        NamesByRole,
        option(None, "What the data calls the strategies, in the game's order; or so by role."),
    ]
    observations: Annotated[
        NamesByRole,
        option(None, "What the data calls the observations, in the game's order; or so by role."),
    ]
    numbered_from: Annotated[
        Literal[0, 1] | None,
        option(None, "0 or 1, if the choices are positions among the game's strategies."),
    ]
    role_names: Annotated[
        Sequence[Name] | None, option(None, "What the data calls the roles, in the game's order.")
    ]
    missing: Annotated[
        Name | Sequence[Name] | None,
        option(None, "Values that stand for a choice not made, besides an empty cell and NA."),
    ]
    ordered: Annotated[
        bool,
        option(
            False,
            "With no game: the strategies have an order, so experimentation reaches only "
            "neighbours.",
        ),
    ]
    decimal: Annotated[
        Literal[".", ","] | None,
        option(None, "The decimal mark, where the file leaves it in doubt."),
    ]
    by: Annotated[
        Titles,
        option(
            None,
            "The column or columns of treatments. Each is fitted apart, and they are tested for "
            "shared parameters.",
        ),
    ]
    game_parameter: Annotated[
        str | None,
        option(None, "The parameter of the game that takes each treatment's value of by."),
    ]
    cluster: Annotated[
        Titles,
        option(
            None,
            "The column or columns of independent groups of subjects, for folds, intervals and "
            'tests; by default matching groups or sessions, if there are five. "" means subjects.',
        ),
    ]
    pooled: Annotated[bool, option(False, "Give all roles the same parameters.")]
    method: Annotated[
        Literal["likelihood", "qdm"],
        option("likelihood", "Maximise the likelihood, or minimise the quadratic deviation."),
    ]
    initial: Annotated[
        Literal["equal", "first-round", "estimated"],
        option(
            "equal",
            "First attractions: equal, taken from first-round play, or estimated. With the last "
            "two, EWA's first experience is estimated too.",
        ),
    ]
    equilibrium: Annotated[
        int | Any,
        option(
            None,
            "The equilibrium to score, by its position in nash_equilibria(game), from 0. In "
            "Python also an equilibrium, or policies by role.",
        ),
    ]
    fixed: Annotated[
        Mapping[str, Any] | None,
        option(None, "Values to hold, by parameter or model.parameter: --fixed strength=50."),
    ]
    bounds: Annotated[
        Mapping[str, tuple[float, float]] | None,
        option(None, "Intervals to search, likewise: --bounds rps.forgetting=0:0.5."),
    ]
    folds: Annotated[
        int,
        option(5, "Parts of the data for cross-validation; 0 skips it.", ge=0, le=1_000),
    ]
    bootstrap: Annotated[
        int,
        option(0, "Samples of clusters to draw for intervals around parameters.", ge=0, le=10**5),
    ]
    confidence: Annotated[float, option(0.95, "The coverage of intervals.", gt=0, lt=1)]
    starts: Annotated[int, option(4, "Starting points of each search.", ge=1, le=1_000)]
    draws: Annotated[
        int,
        option(64, "Sets of first values to average over, where they are random.", ge=2, le=4096),
    ]
    seed: Annotated[int, option(0, "The seed of the folds, the samples and the tests.", ge=0)]
    workers: Annotated[
        int | None, option(None, "Threads, by default one a core. They do not change the result.")
    ]


_FIELDS: dict[str, Any] = FitOptions.__annotations__
_Checked = create_model("fit", __base__=Parameters, **_FIELDS)


def checked(given: Mapping[str, Any]) -> FitOptions:
    """Every option, with the defaults filled in."""
    for name in given.keys() - _FIELDS.keys():
        raise InputError(unknown("option", name, _FIELDS))
    # Models are passed by, as validation would take a rule for a sequence of its fields.
    others = {name: value for name, value in given.items() if name != "models"}
    options = cast(FitOptions, _Checked(**others).settings() | {"models": given.get("models")})
    if options["folds"] == 1:
        raise InputError("folds should be at least 2, or 0 for no cross-validation")
    if options["strategies"] is not None and options["numbered_from"] is not None:
        raise InputError("give strategies or numbered_from, not both")
    if options["game_parameter"] and len(listed(options["by"])) != 1:
        raise InputError("game_parameter needs the option by, with the one column of its values")
    return options


def listed(value: Any) -> list[Any]:
    """An option that takes one value or several, as a list. None and "" are no values."""
    if isinstance(value, Mapping):
        value = list(value.values())
    values = value if isinstance(value, Sequence) and not isinstance(value, str) else [value]
    return [each for each in values if each not in (None, "")]
