"""Sets of subjects who cannot have influenced anyone outside their set."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from learngames.fitting.data.column import key, numbered
from learngames.fitting.data.panel import Panel
from learngames.fitting.data.records import Records

ENOUGH = 5
"""So many matching groups or sessions in each treatment and role make them the default."""


def find_clusters(records: Records, panels: list[Panel]) -> tuple[NDArray[np.intp], list[str]]:
    """Each subject's cluster, and a note that says what the clusters are."""
    alone = np.arange(records.subjects.max() + 1)
    if (found := _labels(records)) is None:
        return alone, []
    kind, labels = found
    clusters = _linked(records.subjects, labels)
    fewest = min(len(np.unique(clusters[panel.owners])) for panel in panels)
    if fewest >= ENOUGH or records.options["cluster"] is not None:
        return clusters, [f"Clusters: {clusters.max() + 1:,}, by {kind}."]
    return alone, [
        f"Subjects count as independent, as there are fewer than {ENOUGH} {kind}s"
        f"{' in a treatment' if records.treatment else ''}. The option cluster overrides this."
    ]


def _labels(records: Records) -> tuple[str, NDArray[np.intp]] | None:
    """The best description that the data has of who met: its kind, and a label for each row."""
    sessions = records.sessions
    within = numbered(sessions, records.numbered([records.treatment]))
    if columns := [column.filled().unified(key) for column in records.columns("cluster")]:
        labels = records.numbered(columns)
        # Groups are often numbered anew in each session, but a laboratory spans several.
        spans = sessions.any() and numbered(within, labels).max() == within.max()
        titles = " and ".join(column.title for column in columns)
        return titles, labels if spans else numbered(within, labels)
    if records.options["cluster"] is not None:
        return None
    if matching := records.table.hint("matching group"):
        return "matching group", numbered(within, matching.unified(key).codes)
    if records.matches is not None:
        return "matching group", records.matches
    return ("session", within) if sessions.any() else None


def _linked(subjects: NDArray[np.intp], labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Subjects who ever share a label, directly or through others, form one cluster."""
    count = subjects.max() + 1
    size = count + labels.max() + 1
    links = coo_array((np.ones(len(subjects), bool), (subjects, count + labels)), (size, size))
    return pd.factorize(connected_components(links, directed=False)[1][:count])[0]
