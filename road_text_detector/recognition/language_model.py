"""A character n-gram over the texts of signs, with a separate model of letter case.

A whole number is one token, so the model prefers no number to another.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..nn.jit import compile_without_refcounts, int64, kernel, uint64
from .alphabet import CHARACTERS, FRACTIONS, LETTERS_BY_SCRIPT, MARKS

ORDER, TOKEN_BITS = 5, 9
UNKNOWN, BOUNDARY, NUMBER = 0, 1, 2
"""Tokens. An n-gram's key is its tokens as digits of TOKEN_BITS bits, with the last one lowest."""
SPACE, UPPER, LOWER, DIGIT, PUNCTUATION = range(5)
KIND_COUNT = 5
COST_STEP = 1 / 12
"""Costs are negative natural logarithms, which a model file stores in multiples of this."""
UNKNOWN_COST = 3.0
"""Of a character that the model lacks: about that of an ordinary one."""

_TOKEN, _KIND, _SCRIPT = range(3)
_CONTEXT_MASK = (1 << TOKEN_BITS * (ORDER - 1)) - 1
_TABLE_ENTRY = np.dtype([("key", "i8"), ("cost", "f4"), ("backoff_cost", "f4")])


def _list_character_properties() -> np.ndarray:
    """The token, kind and script of each code point. The last row stands for all higher ones."""
    properties = np.zeros((max(map(ord, set(CHARACTERS) - set(MARKS))) + 2, 3), np.int64)
    properties[:, _KIND] = PUNCTUATION
    tokens: dict[str, int] = {}
    for character in (c for c in CHARACTERS if c not in MARKS):
        if character.isdigit() or character in FRACTIONS:
            properties[ord(character)] = NUMBER, DIGIT, 0
            continue
        token = tokens.setdefault(character.lower()[0], NUMBER + 1 + len(tokens))
        kind = UPPER if character.isupper() else LOWER if character.islower() else PUNCTUATION
        scripts = [i for i, s in enumerate(LETTERS_BY_SCRIPT.values(), 1) if character in s]
        properties[ord(character)] = token, SPACE if character == " " else kind, sum(scripts)
    return properties


CHARACTER_PROPERTIES = _list_character_properties()


class LanguageModel(NamedTuple):
    table: np.ndarray
    """A hash table of n-grams with linear probing. Its length is a power of two."""
    case_costs: np.ndarray
    """Of shape (KIND_COUNT**2, 2): of a capital and of a small letter, after two kinds."""
    properties: np.ndarray

    @classmethod
    def from_tables(cls, tables: Mapping[str, np.ndarray]) -> LanguageModel:
        keys = tables["ngram_key_steps"].cumsum(dtype=np.int64)
        table = np.zeros(1 << (3 * len(keys) // 2).bit_length(), _TABLE_ENTRY)
        _fill_table(table, keys, tables["ngram_costs"] * COST_STEP)
        return cls(table, tables["case_costs"].astype(np.float64), CHARACTER_PROPERTIES)


@kernel
def _fill_table(table: np.ndarray, keys: np.ndarray, costs: np.ndarray) -> None:
    for i in range(len(keys)):
        entry = table[_find_slot(table, keys[i])]
        entry.key, entry.cost, entry.backoff_cost = keys[i], costs[0, i], costs[1, i]


@compile_without_refcounts
def _find_slot(table: np.ndarray, key: int) -> int:
    """The index of `key`, or of the empty entry that ends its probe sequence."""
    slot = int64(uint64(key) * uint64(0x9E3779B97F4A7C15) >> uint64(32)) & (len(table) - 1)
    while table[slot].key != 0 and table[slot].key != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@compile_without_refcounts
def compute_token_cost(table: np.ndarray, context: int, token: int) -> float:
    """-log P(token | context), backing off to ever shorter contexts."""
    cost, previous = 0.0, -1
    for length in range(ORDER - 1, -1, -1):
        suffix = context & ((1 << TOKEN_BITS * length) - 1)
        if suffix != previous:
            entry = table[_find_slot(table, suffix << TOKEN_BITS | token)]
            if entry.key != 0:
                return cost + entry.cost
            cost, previous = cost + table[_find_slot(table, suffix)].backoff_cost, suffix
    return cost + 255 * COST_STEP


@compile_without_refcounts
def append_character(
    table: np.ndarray,
    case_costs: np.ndarray,
    properties: np.ndarray,
    state: tuple[int, int, int],
    code_point: int,
) -> tuple[float, tuple[int, int, int]]:
    """The cost of `code_point` in `state`, and the next state.

    A state is the key of the latest tokens, the latest two kinds, and the current word's script.
    A word has one script, so a letter of another one has an infinite cost.
    """
    context, kinds, word_script = state
    row = min(code_point, len(properties) - 1)
    token, kind, script = properties[row, _TOKEN], properties[row, _KIND], properties[row, _SCRIPT]
    if kind == DIGIT and kinds % KIND_COUNT == DIGIT:
        return 0.0, state
    next_kinds = kinds % KIND_COUNT * KIND_COUNT + kind
    if token == UNKNOWN:
        return UNKNOWN_COST, (int64(0), next_kinds, script)
    cost = compute_token_cost(table, context, token)
    if script:
        cost += case_costs[kinds, kind - UPPER] if word_script in (0, script) else np.inf
    return cost, ((context << TOKEN_BITS | token) & _CONTEXT_MASK, next_kinds, script)
