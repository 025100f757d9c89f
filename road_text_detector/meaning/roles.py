"""The role of each line of a direction sign."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..enumerations import ROLES, Role
from ..geometry import Box
from ..texts import split_words
from . import vocabulary
from .quantities import parse_distance

_ROUTE_NUMBERS = re.compile(r"(?:[A-ZА-Я]{1,2}(?:[- ]?\d{1,4}[a-z]?|-[IVX]+)(?:[ /-]+|$))+")
_EXIT_NUMBER = re.compile(r"\d{1,3}(?:[- ]?[A-Za-z])?")
_MIN_PROBABILITY = 0.6


def is_route_number(text: str) -> bool:
    return bool(text.isdigit() or _ROUTE_NUMBERS.fullmatch(text))


def find_exit_number(text: str) -> str:
    """
    >>> find_exit_number("EXIT 21B")
    '21B'
    """
    match = _EXIT_NUMBER.search(text)
    return match[0] if match else ""


def assign_roles(
    texts: Sequence[str], boxes: Sequence[Box], appearances: Sequence[np.ndarray]
) -> list[Role | None]:
    """`appearances` has the probability of each of ROLES, and decides for an empty text.

    A bare number's role depends on its position.
    """
    roles = [
        _classify_text(text) if text else _classify_appearance(appearance)
        for text, appearance in zip(texts, appearances, strict=True)
    ]
    destinations = [box for box, role in zip(boxes, roles, strict=True) if role == "destination"]
    has_exit_word = any(map(_is_exit_word, texts))
    return [
        _classify_number(text, box, destinations, has_exit_word) if text and not role else role
        for text, box, role in zip(texts, boxes, roles, strict=True)
    ]


def _is_exit_word(text: str) -> bool:
    return bool(words := set(split_words(text))) and words <= vocabulary.EXIT_WORDS


def _classify_appearance(probabilities: np.ndarray) -> Role | None:
    return ROLES[probabilities.argmax()] if probabilities.max() >= _MIN_PROBABILITY else None


def _classify_text(text: str) -> Role | None:
    words = split_words(text)
    if parse_distance(text):
        return "distance"
    if _EXIT_NUMBER.fullmatch(text) or text.isdigit():
        return None
    if _ROUTE_NUMBERS.fullmatch(text):
        return "route"
    if words and words[0] in vocabulary.EXIT_WORDS and all(x[0].isdigit() for x in words[1:2]):
        return "exit"
    is_instruction = set(words) <= vocabulary.INSTRUCTION_WORDS | vocabulary.CARDINAL_WORDS
    return "other" if is_instruction or not any(map(str.isalpha, text)) else "destination"


def _classify_number(text: str, box: Box, destinations: Sequence[Box], has_exit_word: bool) -> Role:
    is_round = text.isdigit() and int(text) >= 200 and int(text) % 50 == 0
    is_after_destination = any(
        other.top < box.centre.imag < other.bottom and other.centre.real < box.left
        for other in destinations
    )
    if text.isdigit() and (is_round or is_after_destination):
        return "distance"
    is_on_top = all(box.centre.imag < other.top for other in destinations)
    return "exit" if is_on_top or has_exit_word or not text.isdigit() else "route"
