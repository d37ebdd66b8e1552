"""oTree's exports: by app, with a row for each round; or wide, with a row for each participant."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from learngames.fitting.data.sheet import PLAIN, Sheet, Software, picked, simplified

OTREE = Software(
    "oTree",
    {
        "subject": ("participant.code",),
        "round": ("subsession.round_number",),
        "payoff": ("player.payoff",),
        "role": ("player.role",),
        "seat": ("player.id_in_group",),
        "group": ("group.id_in_subsession",),
        "matching group": PLAIN.titles["matching group"],
        "session": ("session.code",),
    },
    prefixes=("player.", "group.", "subsession.", "participant.", "session.config.", "session."),
)
_WIDE = re.compile(r"(.+?)[\W_]+(\d+)[\W_]+(player|group|subsession)[\W_]+(.+)", re.I)
_ROUND = OTREE.titles["round"][0]


def is_otree(sheet: Sheet) -> bool:
    titles = set(map(simplified, sheet.header))
    by_app = simplified(_ROUND) in titles
    return "participantcode" in titles and (by_app or any(map(_WIDE.fullmatch, sheet.header)))


def read_otree(sheet: Sheet, choices: list[str], chosen: list[str]) -> list[Sheet]:
    """The chosen apps, each laid out as in its own export."""
    sheet = replace(sheet, software=OTREE)
    if sheet.find(_ROUND) is not None:
        return [sheet]
    fields: dict[str, dict[str, dict[int, int]]] = defaultdict(lambda: defaultdict(dict))
    general = []
    for position, title in enumerate(sheet.header):
        if parts := _WIDE.fullmatch(title):
            app, number, model, name = parts.groups()
            fields[app][f"{model}.{name}"][int(number)] = position
        else:
            general.append(position)
    apps = {
        app: replace(_lengthened(sheet, own, general), stage=stage)
        for stage, (app, own) in enumerate(fields.items())
    }
    for name in choices:
        having = {app: own for app, own in apps.items() if own.find(name) is not None}
        if not having:
            raise max(apps.values(), key=lambda own: len(own.cells)).missing(
                f"{name!r} in any of the apps {', '.join(apps)}; name the field to use with the "
                "option choice"
            )
        apps = having
    return list(picked(apps, chosen, "app", sheet.source).values())


def _lengthened(sheet: Sheet, fields: dict[str, dict[int, int]], general: list[int]) -> Sheet:
    """One app's rounds, one below the other. `fields` gives each field's column by round."""
    rounds = sorted({number for columns in fields.values() for number in columns})
    fields = {
        title: own for title, own in fields.items() if simplified(title) != simplified(_ROUND)
    }
    header = [*fields, *(sheet.header[position] for position in general), _ROUND]
    sources = [[own.get(number, -1) for number in rounds] for own in fields.values()]
    sources += [[position] * len(rounds) for position in general]
    columns = {
        i: sheet.cells.reindex(columns=positions).to_numpy(object).ravel()
        for i, positions in enumerate(sources)
        if max(positions) in sheet.cells
    }
    columns[len(header) - 1] = np.tile(rounds, len(sheet.cells))
    rows = pd.MultiIndex.from_product([sheet.cells.index, [f"round {n}" for n in rounds]])
    cells = pd.DataFrame(columns, rows, dtype=object)
    # Everyone has columns for every round of every app, but a group only in those of their session.
    long = replace(sheet, header=header, cells=cells)
    group = long.find(OTREE.titles["group"][0])
    return long if group is None else replace(long, cells=cells[cells[group].fillna("") != ""])
