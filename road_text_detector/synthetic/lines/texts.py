"""Random texts of road signs, from real place names and words, and from the forms of numbers."""

from __future__ import annotations

import string
import unicodedata
from collections.abc import Callable, Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple

from ...recognition.alphabet import FRACTIONS, LETTERS_BY_SCRIPT, is_in_alphabet
from .phrases import NAME_TEMPLATES, PHRASES

SPEED_VALUES = (*range(5, 100, 5), *range(10, 140, 10), *range(30, 90, 10))
_DISTANCE_UNITS = ("m", "m", "m", "m", "km", "km", "ft", "FT", "FEET", "yds", "yards", "м", "км")
_OTHER_UNITS = ("t", "t", "m", "km", "%", "km/h", "MPH", "mph", "min", "h", "TONS", "MILES", "т")
_ROUTE_PREFIXES = (
    *"AAAAAABBCDEEEHILMMMNNNNPRRSSUVW", "AP", "US", "SR", "SS", "SP", "RN", "BR", "DN", "CR", "QL",
)  # fmt: skip


class WordList(NamedTuple):
    language: str
    """Selects the phrases and the forms of street names, if there are any for it."""
    weight: float
    entries: list[str]
    """In order of decreasing population or frequency."""


class TextGenerator:
    def __init__(self, places: Sequence[WordList], words: Sequence[WordList]) -> None:
        self._places = places, list(accumulate(item.weight for item in places))
        self._words = words, list(accumulate(item.weight for item in words))
        weights: dict[Callable[[Random], str], float] = {
            self._generate_place: 24,
            self._generate_street: 10,
            self._generate_words: 14,
            self._generate_destination: 7,
            _generate_phrase: 13,
            _generate_route: 8,
            generate_number: 12,
            _generate_quantity: 8,
            _generate_imperial_quantity: 4,
            _generate_time: 1.5,
        }
        self._generators, self._cumulative_weights = list(weights), [*accumulate(weights.values())]

    def generate_text(self, random: Random) -> str:
        while True:
            (generate,) = random.choices(self._generators, cum_weights=self._cumulative_weights)
            if (text := generate(random)) and is_in_alphabet(text) and len(text) <= 28:
                return text

    def _generate_place(self, random: Random) -> str:
        return _vary_case(_choose_entry(*self._places, random)[1], 0.35, random)

    def _generate_street(self, random: Random) -> str:
        language, name = _choose_entry(*random.choice([self._places, self._words]), random)
        if language == "en" and random.random() < 0.1:
            number = random.randint(1, 10 ** random.randint(1, 2) + 20)
            suffixes = {} if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}
            name = f"{number}{suffixes.get(number % 10, 'th')}"
        template = random.choice(NAME_TEMPLATES.get(language, ["{}"]))
        return _vary_case(template.format(name[0].upper() + name[1:]), 0.3, random)

    def _generate_words(self, random: Random) -> str:
        (word_list,) = random.choices(self._words[0], cum_weights=self._words[1])
        count = random.choice([1, 1, 1, 2, 2, 3])
        text = " ".join(_choose_ranked(word_list.entries, random) for _ in range(count))
        text += random.choice(".,:!?") * (random.random() < 0.04)
        return _vary_case(random.choice([text, text.title(), text.title()]), 0.4, random)

    def _generate_destination(self, random: Random) -> str:
        place, route = self._generate_place(random), _generate_route(random)
        number = _generate_integer(random)
        return random.choice(
            [
                *(f"{route} {place}", f"{route} {place}", f"{place} {route}", f"{number} {place}"),
                *(f"{place} {number}", f"{place} {number}", f"{place} {number} km", f"({place})"),
                place + random.choice([" - ", "-", "/", " / ", " & ", ", ", " "])
                + self._generate_place(random),
            ]
        )  # fmt: skip


def generate_random_string(random: Random) -> str:
    """Characters without a language, so that the network learns each glyph by its shape."""
    (script,) = random.choices(["ascii", "code", *LETTERS_BY_SCRIPT], [3, 3, 3, 1.2, 0.8])
    if script == "code":
        characters = string.ascii_uppercase + 3 * string.digits + "-/.+#%°€$&"
        return "".join(random.choices(characters, k=random.randint(1, 7)))
    letters = LETTERS_BY_SCRIPT.get(script, "") + 4 * string.ascii_letters * (
        script in ("ascii", "latin")
    )
    words = ["".join(random.choices(letters, k=random.randint(1, 7))) for _ in range(2)]
    text = random.choice([str.lower, str.title, str.upper])(" ".join(words[: random.randint(1, 2)]))
    return text if is_in_alphabet(text) else generate_random_string(random)


def _choose_entry(
    word_lists: Sequence[WordList], cumulative_weights: Sequence[float], random: Random
) -> tuple[str, str]:
    (word_list,) = random.choices(word_lists, cum_weights=cumulative_weights)
    return word_list.language, _choose_ranked(word_list.entries, random)


def _choose_ranked(entries: Sequence[str], random: Random) -> str:
    return entries[int(len(entries) * random.random() ** 2.5)]


def _vary_case(text: str, upper_probability: float, random: Random) -> str:
    if random.random() >= upper_probability:
        return text
    if any(letter in LETTERS_BY_SCRIPT["greek"] for letter in text):  # capitals take no accent
        text = unicodedata.normalize("NFD", text).replace("\u0301", "")
    return unicodedata.normalize("NFC", text.upper())


def _generate_phrase(random: Random) -> str:
    phrases = PHRASES["en" if random.random() < 0.5 else random.choice(list(PHRASES))]
    text = " ".join(random.choices(phrases, k=random.choice([1, 1, 1, 1, 2])))
    if phrases is PHRASES["en"]:
        if random.random() < 0.08:
            text = f"{random.choice(['exit', 'exit', 'route', 'to'])} {_generate_exit(random)}"
        return _vary_case(random.choice([text.title(), text.capitalize()]), 0.75, random)
    return _vary_case(random.choice([text, text[0].upper() + text[1:]]), 0.3, random)


def _generate_integer(random: Random) -> str:
    return str(random.randrange(1, 10 ** random.choice([1, 2, 2, 2, 3, 3])))


def _generate_exit(random: Random) -> str:
    suffix = random.choice(["", "", "-", " "]) + random.choice("AABBCDEabNSW")
    return _generate_integer(random) + suffix * (random.random() < 0.25)


def _generate_route(random: Random) -> str:
    prefix = random.choice(_ROUTE_PREFIXES)
    if random.random() < 0.15:
        prefix = "".join(random.choices(string.ascii_uppercase, k=2))
    number = _generate_integer(random) + random.choice(string.digits) * (random.random() < 0.08)
    route = prefix + random.choice(["-", "-", "", "", " "]) + number
    return f"{route} {_generate_route(random)}" if random.random() < 0.2 else route


def generate_number(random: Random) -> str:
    if random.random() < 0.45:
        return str(random.choice(SPEED_VALUES))
    if random.random() < 0.12:
        return str(random.randrange(100, 10_000)) + random.choice(["", "", "", *"NSEW"])
    return _generate_exit(random)


def _generate_quantity(random: Random) -> str:
    space = random.choice([" ", " ", ""])
    if random.random() < 0.6:
        value = random.choice([10, 50, 50, 100, 100]) * random.randint(1, random.choice([10, 20]))
        return f"{value}{space}{random.choice(_DISTANCE_UNITS)}"
    decimal = f"{random.randint(0, 12)}{random.choice('.,')}{random.randint(0, 9)}"
    number = random.choice([decimal, _generate_integer(random)])
    return f"{number}{space}{random.choice(_OTHER_UNITS)}"


def _generate_imperial_quantity(random: Random) -> str:
    if random.random() < 0.35:
        form = random.choice(["{}'-{}\"", "{}' {}\"", "{}'{}\"", "{}FT {}IN", "{} FT {} IN"])
        return form.format(random.randint(6, 18), random.randint(0, 11))
    whole = random.choice(["", "", "1", "1", "2", str(random.randint(3, 19))])
    fraction = random.choice(4 * FRACTIONS[:3] + FRACTIONS)
    if random.random() < 0.15:
        fraction = " " + unicodedata.normalize("NFKD", fraction).replace("\u2044", "/")
    unit = random.choice(["", "", " MILE", " MILE", " MILES", " mile", " miles", " m", "m", " MI"])
    return random.choice(["", "", "", "", "EXIT ", "NEXT "]) + (whole + fraction).strip() + unit


def _generate_time(random: Random) -> str:
    first, last = random.randint(0, 12), random.randint(1, 24)
    minutes = random.choice(["00", "00", "30", "15"])
    return random.choice(
        [
            *(f"{first}-{last} h", f"{first} - {last}h", f"{first}AM - {last % 12 + 1}PM"),
            *(f"{first:02}:{minutes}-{last:02}:00", f"{first}.{minutes} - {last}.00"),
            *("MON-FRI", "Mon - Sat", "Mo-Fr", f"{first}:{minutes} am"),
        ]
    )
