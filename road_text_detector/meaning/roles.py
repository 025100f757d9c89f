"""The role of each line of a direction sign."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..enumerations import Role
from ..geometry import Box
from ..texts import split_words
from . import vocabulary
from .quantities import parse_distance

_ROUTE_NUMBERS = re.compile(r"(?:[A-ZА-Я]{1,2}[- ]?\d{1,4}[a-z]?(?:[ /-]+|$))+")
_EXIT_NUMBER = re.compile(r"\d{1,3}(?:[- ]?[A-Za-z])?")
_MIN_DESTINATION_ASPECT = 3.5
"""From this aspect ratio, a line that is not read is too long to be a number."""


def is_route_number(text: str) -> bool:
    return bool(text.isdigit() or _ROUTE_NUMBERS.fullmatch(text))


def find_exit_number(text: str) -> str:
    """
    >>> find_exit_number("EXIT 21B")
    '21B'
    """
    match = _EXIT_NUMBER.search(text)
    return match[0] if match else ""


def assign_roles(texts: Sequence[str], boxes: Sequence[Box]) -> list[Role | None]:
    """An empty text is a line that is not read. A bare number's role depends on its position."""
    roles = [_classify_text(text, box) for text, box in zip(texts, boxes, strict=True)]
    destinations = [box for box, role in zip(boxes, roles, strict=True) if role == "destination"]
    has_exit_word = any(
        set(split_words(text)) <= vocabulary.EXIT_WORDS for text in filter(None, texts)
    )
    return [
        _classify_number(text, box, destinations, has_exit_word) if text and not role else role
        for text, box, role in zip(texts, boxes, roles, strict=True)
    ]


def _classify_text(text: str, box: Box) -> Role | None:
    if not text:
        return "destination" if box.width >= _MIN_DESTINATION_ASPECT * box.height else None
    words = split_words(text)
    if parse_distance(text):
        return "distance"
    if text.isdigit() or _EXIT_NUMBER.fullmatch(text):
        return None
    if _ROUTE_NUMBERS.fullmatch(text):
        return "route"
    if len(words) > 1 and words[0] in vocabulary.EXIT_WORDS and words[1][0].isdigit():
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
