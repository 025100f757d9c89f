"""CTC prefix beam search, guided by the language model: the likely texts of a network's output."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..nn.jit import compile_without_refcounts, float32, int64, kernel
from .language_model import BOUNDARY, LanguageModel, append_character, compute_token_cost

LANGUAGE_WEIGHT, CHARACTER_BONUS = 0.55, 2.1
"""A text's log prior is its log probability times the weight, plus the bonus for each token."""
_BEAM_WIDTH = 16
_MAX_CANDIDATES = 6
_MAX_LOGIT_GAP = 8.0
_MIN_LIKELIHOOD_RATIO = 1e-4
_PREFIX = np.dtype(
    [
        *((name, "i8") for name in ("node", "parent", "code_point", "label")),
        *((name, "i8") for name in ("context", "kinds", "script")),
        *((name, "f8") for name in ("blank_probability", "label_probability", "log_prior")),
        ("score", "f8"),
    ]
)
"""A prefix is a node of a trie. Its probability is split by whether a path ends in the blank."""


class Lattice(NamedTuple):
    """The likely classes of each time step. Both arrays have the shape (steps, _MAX_CANDIDATES)."""

    labels: np.ndarray  # int64; class 0 is the blank
    probabilities: np.ndarray  # in descending order, and padded with zeros


class Hypothesis(NamedTuple):
    text: str
    likelihood: float
    """The network's probability, summed over all alignments."""
    log_prior: float


def build_lattice(logits: np.ndarray) -> Lattice:
    """`logits` is contiguous float32 of shape (time steps, classes)."""
    return Lattice(*_select_candidates(logits))


def decode_lattice(
    lattice: Lattice, code_points: np.ndarray, language_model: LanguageModel
) -> list[Hypothesis]:
    """The best texts. `code_points` has a row of each class's characters, padded with zeros."""
    texts, scores = _search_prefixes(
        *lattice, code_points, *language_model, LANGUAGE_WEIGHT, CHARACTER_BONUS
    )
    strings = texts.view(f"U{texts.shape[1]}")[:, 0].tolist()
    return [Hypothesis(text, *row) for text, row in zip(strings, scores.tolist(), strict=True)]


@kernel
def _select_candidates(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    labels = np.zeros((len(logits), _MAX_CANDIDATES), np.int64)
    probabilities = np.zeros((len(logits), _MAX_CANDIDATES))
    for step in range(len(logits)):
        row, highest, total = logits[step], float32(-np.inf), 0.0
        for logit in row:
            highest = max(highest, logit)
        for label in range(len(row)):
            if row[label] > highest - _MAX_LOGIT_GAP:
                weight, rank = math.exp(row[label] - highest), _MAX_CANDIDATES
                total += weight
                while rank and probabilities[step, rank - 1] < weight:
                    rank -= 1
                for k in range(_MAX_CANDIDATES - 1, rank, -1):
                    labels[step, k] = labels[step, k - 1]
                    probabilities[step, k] = probabilities[step, k - 1]
                if rank < _MAX_CANDIDATES:
                    labels[step, rank], probabilities[step, rank] = label, weight
        for k in range(_MAX_CANDIDATES):
            probabilities[step, k] /= total
    return labels, probabilities


@kernel
def _search_prefixes(
    labels: np.ndarray,
    probabilities: np.ndarray,
    code_points: np.ndarray,
    table: np.ndarray,
    case_costs: np.ndarray,
    properties: np.ndarray,
    weight: float,
    bonus: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each text as a zero-padded uint32 row, and its likelihood and log prior."""
    beam = np.zeros(_BEAM_WIDTH, _PREFIX)
    candidates = np.zeros(_BEAM_WIDTH * (1 + _MAX_CANDIDATES * code_points.shape[1]), _PREFIX)
    nodes = np.zeros((len(labels) * _BEAM_WIDTH + 1, 3), np.int64)  # parent, code point, depth
    beam[0].parent, beam[0].context, beam[0].blank_probability = -1, BOUNDARY, 1.0
    beam_size = node_count = int64(1)
    for step in range(len(labels)):
        for i in range(beam_size):
            candidates[i] = beam[i]
            candidates[i].blank_probability = candidates[i].label_probability = 0.0
        count = beam_size
        for k in range(_MAX_CANDIDATES):
            label, probability = labels[step, k], probabilities[step, k]
            for i in range(beam_size if probability > 0 else 0):
                prefix = beam[i]
                total = prefix.blank_probability + prefix.label_probability
                if label == 0:
                    candidates[i].blank_probability += total * probability
                    continue
                if label == prefix.label:  # repeated labels collapse, unless a blank parts them
                    candidates[i].label_probability += prefix.label_probability * probability
                    total = prefix.blank_probability
                for code_point in code_points[label]:
                    if code_point == 0 or total == 0:
                        break
                    j = _find_child(beam, beam_size, prefix.node, code_point)
                    if j < 0:
                        state = (prefix.context, prefix.kinds, prefix.script)
                        cost, state = append_character(
                            table, case_costs, properties, state, code_point
                        )
                        j, count, child = count, count + 1, candidates[count]
                        child.node, child.parent = -1, prefix.node
                        child.code_point, child.label = code_point, label
                        child.context, child.kinds, child.script = state
                        child.blank_probability = child.label_probability = 0.0
                        child.log_prior = prefix.log_prior + (cost > 0) * bonus - weight * cost
                    candidates[j].label_probability += total * probability
        beam_size = _select_best(candidates, count, beam)
        for prefix in beam[:beam_size]:
            if prefix.node < 0:
                prefix.node, node_count = node_count, node_count + 1
                nodes[prefix.node, 0], nodes[prefix.node, 1] = prefix.parent, prefix.code_point
                nodes[prefix.node, 2] = nodes[prefix.parent, 2] + 1

    texts, scores = np.zeros((beam_size, len(labels) + 1), np.uint32), np.empty((beam_size, 2))
    for i in range(beam_size):
        prefix, node = beam[i], beam[i].node
        scores[i, 0] = prefix.blank_probability + prefix.label_probability
        end_cost = compute_token_cost(table, prefix.context, int64(BOUNDARY)) if node else 0.0
        scores[i, 1] = prefix.log_prior - weight * end_cost
        while node:
            texts[i, nodes[node, 2] - 1], node = nodes[node, 1], nodes[node, 0]
    return texts, scores


@compile_without_refcounts
def _find_child(beam: np.ndarray, beam_size: int, parent: int, code_point: int) -> int:
    for j in range(beam_size):
        if beam[j].parent == parent and beam[j].code_point == code_point:
            return j
    return -1


@compile_without_refcounts
def _select_best(candidates: np.ndarray, count: int, beam: np.ndarray) -> int:
    """Insert the best of `count` candidates into `beam` in descending order. Return how many."""
    size, min_probability = 0, 0.0
    for i in range(count):
        probability = candidates[i].blank_probability + candidates[i].label_probability
        if candidates[i].log_prior > -np.inf:
            min_probability = max(min_probability, _MIN_LIKELIHOOD_RATIO * probability)
    for i in range(count):
        candidate = candidates[i]
        probability = candidate.blank_probability + candidate.label_probability
        candidate.score = np.log(probability) + candidate.log_prior
        if probability < min_probability or not candidate.score > (
            beam[size - 1].score if size == len(beam) else -np.inf
        ):
            continue
        size = min(size + 1, len(beam))
        rank = size - 1
        while rank and beam[rank - 1].score < candidate.score:
            beam[rank] = beam[rank - 1]
            rank -= 1
        beam[rank] = candidate
    return size
