"""Random sign text in many scripts. The words have plausible shapes but no meaning."""

from __future__ import annotations

import string
from collections.abc import Sequence
from random import Random


def _get_character_range(first: int, last: int, excluded: Sequence[int] = ()) -> str:
    return "".join(chr(code) for code in range(first, last + 1) if code not in excluded)


# Unicode lists each Hangul syllable with its 27 final consonants. These are the common finals.
_HANGUL_WITH_FINALS = "".join(
    chr(0xAC00 + 28 * index + (1, 4, 8, 16, 21)[index % 5]) for index in range(399)
)

# For each script: the onsets and the rimes of its syllables.
SCRIPTS: dict[str, tuple[Sequence[str], Sequence[str]]] = {
    "latin": (
        [*"bbcdddfgghjkllllmmnnnnpprrrrssstttvwxz", "", "", "st", "sch", "ll", "br", "qu", "tr"],
        [*"aaaaeeeeiiiooouuy", "an", "en", "er", "or", "al", "in", "ur", "as", "eim", "urg", "ei"],
    ),
    "cyrillic": ("бвгджзклмнпрстфхчш", ["а", "е", "и", "о", "у", "ы", "я", "ов", "ск"]),
    "greek": ("βγδθκλμνξπρστφχ", ["α", "ε", "η", "ι", "ο", "ω", "ος", "ά"]),
    "cjk": (_get_character_range(0x4E00, 0x7FFF), [""]),
    "kana": (_get_character_range(0x3042, 0x3093) + _get_character_range(0x30A2, 0x30F3), [""]),
    "hangul": (_get_character_range(0xAC00, 0xD7A3)[::28] + _HANGUL_WITH_FINALS, [""]),
    "hebrew": (_get_character_range(0x5D0, 0x5EA), ["", "", "ו", "י"]),
    "tamil": ("கஙசஞடணதநபமயரலவழளறன", ["", "", *"ாிுெை்"]),
    "kannada": (_get_character_range(0xC95, 0xCA8), ["", "", *"ಾಿುೆ್"]),
    "devanagari": (
        _get_character_range(0x915, 0x939, (0x929, 0x931, 0x934)),
        ["", "", *"ाािीुेों", "्र"],
    ),
    "bengali": (_get_character_range(0x995, 0x9B0, (0x9A9,)) + "লশষসহ", ["", "", *"াািীুেো", "্র"]),
    "arabic": (
        _get_character_range(0x628, 0x63A) + _get_character_range(0x641, 0x648),
        ["", "", "ا", "ي", "و"],
    ),
    "thai": (_get_character_range(0xE01, 0xE23), ["", "า", "ิ", "ี", "ุ", "ะ", "ั้น"]),
}
_ACCENTED = {"a": "áä", "e": "é", "i": "í", "o": "óö", "u": "ü", "n": "ñ"}


def _generate_word(script: str, random: Random) -> str:
    onsets, rimes = SCRIPTS[script]
    syllable_count = random.choice(
        [2, 2, 3, 3, 3, 4, 5] if script != "latin" else [1, 2, 2, 3, 3, 4]
    )
    word = "".join(random.choice(onsets) + random.choice(rimes) for _ in range(syllable_count))
    if script == "latin":
        word = "".join(
            random.choice(_ACCENTED[c]) if c in _ACCENTED and random.random() < 0.06 else c
            for c in word.ljust(2, "s")
        )
    return word


def generate_place_name(script: str, random: Random) -> str:
    words = [_generate_word(script, random) for _ in range(random.choice([1, 1, 1, 2, 2, 3]))]
    if script in ("cjk", "kana"):
        return "".join(words)
    separator = random.choice([" ", " ", " ", " ", "-", ". ", " de "]) if script == "latin" else " "
    convert_case = random.choice(
        [str.capitalize, str.capitalize, str.capitalize, str.upper, str.lower]
    )
    return separator.join(convert_case(word) for word in words)


def generate_road_number(random: Random) -> str:
    letters = "".join(random.choices(string.ascii_uppercase, k=random.choice([1, 1, 2])))
    number = random.randrange(1, 10 ** random.randint(1, 3))
    return f"{letters}{random.choice(['-', '-', '-', ' ', ''])}{number}"


def generate_distance(random: Random) -> str:
    metres = random.choice([50, 100, 150, 200, 250, 300, 400, 500, 600, 750, 800, 1000, 1500])
    kilometres = random.randrange(10, 10 ** random.randint(2, 3))
    return random.choice(
        [f"{metres} m", f"{metres}m", f"{kilometres} km", str(kilometres), str(kilometres)]
    )


def generate_number_plate(random: Random) -> str:
    letters = [
        "".join(random.choices(string.ascii_uppercase, k=random.randint(1, 3))) for _ in "ab"
    ]
    parts = [*letters, str(random.randrange(10, 9999))]
    return " ".join(random.choice([parts, parts[:0:-1]]))
