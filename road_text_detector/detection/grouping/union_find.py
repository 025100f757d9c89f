"""Connected components of the link graph, at several link score thresholds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...nn.jit import compile_without_refcounts, kernel


class Groups(NamedTuple):
    """Group `g` is `members[starts[g] : starts[g + 1]]`. A character can be in several."""

    members: np.ndarray
    starts: np.ndarray
    min_link_scores: np.ndarray  # the lowest link score in each group's spanning tree


def find_groups(
    character_count: int,
    pairs: np.ndarray,
    link_scores: np.ndarray,
    thresholds: tuple[float, ...],
    min_size: int,
) -> Groups:
    """Return the connected components of at least `min_size` at each descending threshold.

    A component that is equal at two thresholds is listed once.
    """
    scores = link_scores.astype(np.float32, copy=False)
    order = (-scores).argsort(kind="stable")
    return Groups(
        *_merge_links(character_count, pairs, scores, order, np.array(thresholds), min_size)
    )


@compile_without_refcounts
def _find_root(parents: np.ndarray, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@kernel
def _merge_links(
    character_count: int,
    pairs: np.ndarray,
    link_scores: np.ndarray,
    order: np.ndarray,
    thresholds: np.ndarray,
    min_size: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Run Kruskal's algorithm, and return the fields of Groups.

    `pairs` is int64 (n, 2), and `order` sorts it by descending float32 `link_scores`.
    """
    parents, sizes = np.empty(character_count, np.int64), np.empty(character_count, np.int64)
    # Invariant: each group is a circular list, so one swap merges two groups.
    next_member = np.empty(character_count, np.int64)
    min_score_by_root = np.empty(character_count, np.float32)
    changed = np.empty(character_count, np.bool_)
    for i in range(character_count):
        parents[i], next_member[i], sizes[i], min_score_by_root[i], changed[i] = i, i, 1, 1, True
    members = np.empty(character_count * len(thresholds), np.int64)
    starts = np.zeros(len(members) + 1, np.int64)
    min_link_scores = np.empty(len(members), np.float32)
    link_index = group_count = 0
    for threshold in thresholds:
        while link_index < len(pairs) and link_scores[order[link_index]] >= threshold:
            link = order[link_index]
            a = _find_root(parents, pairs[link, 0])
            b = _find_root(parents, pairs[link, 1])
            if a != b:
                if sizes[a] < sizes[b]:
                    a, b = b, a
                parents[b], sizes[a] = a, sizes[a] + sizes[b]
                next_member[a], next_member[b] = next_member[b], next_member[a]
                min_score_by_root[a], changed[a] = link_scores[link], True
            link_index += 1
        for root in range(character_count):
            if parents[root] == root and changed[root] and sizes[root] >= min_size:
                member = root
                for k in range(sizes[root]):
                    members[starts[group_count] + k], member = member, next_member[member]
                starts[group_count + 1] = starts[group_count] + sizes[root]
                min_link_scores[group_count] = min_score_by_root[root]
                changed[root] = False
                group_count += 1
    return members[: starts[group_count]], starts[: group_count + 1], min_link_scores[:group_count]
