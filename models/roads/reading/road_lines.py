"""Making one road of a file's lines, and telling alternatives from the parts of one."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from ecoleeway.models.errors import InputError, refusal
from ecoleeway.models.io.vectors import as_text, listed, name_among
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.reading.alignments import alignments_in
from ecoleeway.models.roads.road import MAX_POINTS

_NAME_FIELDS = "name", "option", "alternative", "route", "title", "label"
_LARGEST_GAP = 100.0
# Shares of a line's length. Ends that are only near meet if they have no closer partner, since
# the turns of a switchback are near each other too.
_SAME_PLACE, _NEAR = 0.05, 0.25
_PLAN_TOLERANCE, _HEIGHT_TOLERANCE = 2.0, 0.25
_MOST_UNSIMPLIFIED = 64


class Lines(NamedTuple):
    """Rows of x, y and height for each line, and each line's row of `attributes`."""

    parts: list[np.ndarray]
    attributes: pd.DataFrame

    def only(self, kept: np.ndarray) -> "Lines":
        return Lines([self.parts[at] for at in np.flatnonzero(kept)], self.attributes[kept])

    @property
    def numbers(self) -> pd.Series:
        """Of the feature that each line is from."""
        return pd.Series(self.attributes.index + 1, name="number").astype(str)

    @property
    def names(self) -> pd.Series | None:
        """From a usual field that every line has, and if possible one that they differ in."""
        fields = filter(None, (name_among(field, self.attributes) for field in _NAME_FIELDS))
        columns = [self.attributes[field].map(as_text).reset_index(drop=True) for field in fields]
        whole = [column for column in columns if (column != "").all()]
        return max(whole, key=lambda column: column.nunique() > 1, default=None)


def joined(lines: Lines, name: str, notes: list[Message]) -> np.ndarray:
    """Chain parts in any order and direction by their nearest ends. The first keeps its way."""
    parts = lines.parts
    if alignments_in(lines.attributes):
        return _the_one_alignment(lines, name, notes)
    if len(parts) > MAX_POINTS:
        raise refusal("too_many_lines", name=name, count=len(parts), choose=_how_to_choose(lines))
    tips = np.array([part[[0, -1], :2] for part in parts])
    if len(parts) > 1 and _are_alternatives(lines, tips):
        raise refusal("several_roads", name=name, choose=_how_to_choose(lines))
    line, waiting, widest = parts[0], list(range(1, len(parts))), 0.0
    while waiting:
        gaps = np.linalg.norm(tips[waiting][:, :, None] - line[[0, -1], :2], axis=-1)
        place, tip, at_end = np.unravel_index(gaps.argmin(), gaps.shape)
        if not gaps.min() <= _LARGEST_GAP:
            facts = {"apart": len(waiting), "gap": gaps.min(), "choose": _how_to_choose(lines)}
            raise refusal("lines_do_not_join", count=len(parts), name=name, **facts)
        part = parts[waiting.pop(place)][:: -1 if tip == at_end else 1]
        line = np.vstack([line, part] if at_end else [part, line])
        widest = max(widest, gaps.min())
    if widest > 1:
        notes.append(Message("gaps_bridged", widest=widest, name=name))
    return line


def _the_one_alignment(lines: Lines, name: str, notes: list[Message]) -> np.ndarray:
    """Each is a whole road, so one that ends at another is a side road and no part of it."""
    alignment, *others = alignments_in(lines.attributes)
    if others:
        raise refusal("several_alignments", name=name, choose=_how_to_choose(lines))
    if alignment.fault is not None:
        raise InputError(alignment.fault)
    notes += alignment.notes
    return lines.parts[0]


def _are_alternatives(lines: Lines, tips: np.ndarray) -> bool:
    """Whether the lines fork or close a loop, or two leave one place in much the same direction."""
    if not np.isfinite(tips).all():
        return False
    lengths = [np.hypot(*np.diff(part[:, :2], axis=0).T).sum() for part in lines.parts]
    places = tips.reshape(-1, 2)
    close, near = (_meetings(places, lengths, share) for share in (_SAME_PLACE, _NEAR))
    first, second = pairs = np.hstack([close, near[:, ~np.isin(near, close).any(axis=0)]])
    meetings = np.bincount(pairs.ravel(), minlength=len(places))
    if meetings.max() > 1 or meetings.all():
        return True
    away = (tips[:, ::-1] - tips).reshape(-1, 2)
    doubles_back = (first % 2 == second % 2) & ((away[first] * away[second]).sum(axis=1) > 0)
    names = lines.numbers if len(tips) == 2 else lines.names
    if names is None:
        return False
    return bool((doubles_back & (names.values[first // 2] != names.values[second // 2])).any())


def _meetings(places: np.ndarray, lengths: list[float], share: float) -> np.ndarray:
    """Two rows of the lines' ends that meet, within `share` of the shorter line's length."""
    reach = np.minimum(share * np.repeat(lengths, 2), _LARGEST_GAP)
    pairs = KDTree(places).query_pairs(reach.max(), output_type="ndarray").T
    gaps = np.hypot(*(places[pairs[0]] - places[pairs[1]]).T)
    return pairs[:, gaps < reach[pairs].min(axis=0)]


def _how_to_choose(lines: Lines) -> Message:
    names = lines.names
    labels = names if names is not None and names.nunique() > 1 else lines.numbers
    if labels.nunique() == 1:
        return Message("split_the_feature")
    return Message("choose_a_road", field=labels.name, values=listed(labels), first=labels[0])


def alternatives(lines: Lines, unnamed: str) -> dict[str, Lines]:
    """Lines that share a name are one road, if they join into one. Otherwise each feature is."""
    names = lines.names
    if names is None:
        names = pd.Series([unnamed] * len(lines.parts))
    found: dict[str, Lines] = {}
    for name in names.unique():
        group = lines.only((names == name).to_numpy())
        try:
            joined(group, name, [])
            found[name] = group
        except InputError:
            numbers = group.numbers
            found |= {
                f"{name} {n}": group.only((numbers == n).to_numpy()) for n in numbers.unique()
            }
    return found


def simplified(line: np.ndarray) -> np.ndarray:
    """Keep the vertices that shape a densely traced line, in plan or in profile."""
    if len(line) <= _MOST_UNSIMPLIFIED:
        return line
    numbers = np.arange(len(line))
    views = [(line[:, :2], _PLAN_TOLERANCE)]
    if line.shape[1] == 3:
        chainage = np.append(0, np.cumsum(np.hypot(*np.diff(line[:, :2], axis=0).T)))
        views.append((np.column_stack([chainage, line[:, 2]]), _HEIGHT_TOLERANCE))
    kept = []
    for view, tolerance in views:
        numbered = shapely.LineString(np.column_stack([view, numbers]))
        simple = numbered.simplify(tolerance, preserve_topology=False)
        kept.append(shapely.get_coordinates(simple, include_z=True)[:, 2])
    return line[np.unique(np.concatenate(kept)).astype(int)]
