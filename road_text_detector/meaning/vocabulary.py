"""Words that have a fixed meaning on road signs, as `normalize_text` gives them."""

from __future__ import annotations

from ..texts import split_words


def _list_words(text: str) -> frozenset[str]:
    return frozenset(split_words(text))


STOP_WORDS = _list_words("stop alto pare arrêt dur стоп berhenti")
LIMIT_WORDS = _list_words(
    "speed limit speedlimit maximum maxima velocidad zone zona зона strefa rappel km h kmh mph"
)
"""They belong to a limit itself, and do not qualify it."""
WARNING_WORDS = _list_words("ahead reduced your")
"""They announce a limit, or show the vehicle's own speed."""
END_WORDS = _list_words("end ends")
MINIMUM_WORDS = _list_words("minimum min")
EXIT_WORDS = _list_words("exit exits junction ausfahrt sortie salida saída uscita afrit uit")
INSTRUCTION_WORDS = EXIT_WORDS | _list_words("only next right left lane lanes keep use to")
CARDINAL_WORDS = _list_words("north south east west interstate route")
STREET_WORDS = _list_words(
    """st street rd road av ave avenue blvd dr drive ln hwy pkwy pl ct ro daero gil ulica ul aleja
    rue calle rua via ул улица"""
)
STREET_SUFFIXES = ("strasse", "str", "weg", "platz", "straat", "laan", "gatan", "vagen")
