"""The characters of the built-in recogniser, and the glyph classes that its network emits.

Characters that look the same, such as the Latin, Cyrillic and Greek capital A, share a class.
The language model chooses among them.
"""

from __future__ import annotations

import string
import unicodedata

UNREADABLE, UPSIDE_DOWN, CUT_OFF = "\ufffd", "\u21bb", "\u2026"
"""Marks that stand for a word in another script or mirrored, for a word that is rotated by 180°,
and for a character that the crop's edge cuts."""
MARKS = UNREADABLE + UPSIDE_DOWN + CUT_OFF
FRACTIONS = "½¼¾⅓⅔⅛"

_VIETNAMESE = "".join(
    unicodedata.normalize("NFC", vowel + tone)
    for vowel in "aăâeêioôơuưy"
    for tone in ("", "\u0300", "\u0301", "\u0303", "\u0309", "\u0323")
)
_LATIN = string.ascii_lowercase + "äåæçëîïñöøûüþðāąćċčďđēėęěğġģħīįķĺļľłńņňőœŕřśşšţťūůűųźżžșțə"
_CYRILLIC = "абвгдеёжзийклмнопрстуфхцчшщъыьэюяіїєґўђјљњћџѓќѕ"
_GREEK = "αβγδεζηθικλμνξοπρστυφχψωάέήίόύώϊ"
LETTERS_BY_SCRIPT = {
    script: "".join(dict.fromkeys(letters + letters.upper() + without_case_pair))
    for script, letters, without_case_pair in (
        ("latin", _LATIN + _VIETNAMESE, "ßıİ"),
        ("cyrillic", _CYRILLIC, ""),
        ("greek", _GREEK, "ς"),
    )
}
CHARACTERS = f" {MARKS}{string.digits}{FRACTIONS}.,-/'\":()&+%!?°€$#" + "".join(
    LETTERS_BY_SCRIPT.values()
)

_HOMOGLYPHS = str.maketrans(
    "АВЕКМНОРСТХІЈЅЁЇаеорсухіјѕёї" + "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧΪοόνΓΠΦκ" + "ÐȘșȚț",
    "ABEKMHOPCTXIJSËÏaeopcyxijsëï" + "ABEZHIKMNOPTYXÏoóvГПФк" + "ĐŞşŢţ",
)
GLYPHS = ("", *dict.fromkeys(CHARACTERS.translate(_HOMOGLYPHS)))
"""One character of each class. Class 0 is the CTC blank."""
CLASS_INDICES = {c: GLYPHS.index(c.translate(_HOMOGLYPHS)) for c in CHARACTERS}


def fold_homoglyphs(text: str) -> str:
    return text.translate(_HOMOGLYPHS)


def is_in_alphabet(text: str) -> bool:
    return all(character in CLASS_INDICES for character in text)
