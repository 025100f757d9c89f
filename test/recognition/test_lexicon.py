import re
from random import Random

import pytest

from road_text_detector import InputError
from road_text_detector.io.lexicon import read_lexicon
from road_text_detector.recognition.lexicon import Lexicon
from road_text_detector.texts import normalize_text

LEXICON = Lexicon(
    ["Valencia", "Oviedo", "Córdoba", "Lugo", "Lago", "XVIII", "A100", "Soil", "Bonn"]
)


@pytest.mark.parametrize(
    ("text", "is_confident", "expected"),
    [
        ("A-3 Valencla", True, "A-3 Valencia"),
        ("VALENCLA", True, "VALENCIA"),
        ("Va1encia", True, "Valencia"),
        ("Born", True, "Born"),
        ("Cordaba 12", True, "Cordaba 12"),
        ("Cordaba 12", False, "Córdoba 12"),
        ("Valenia", False, "Valencia"),
        ("Palencia", True, "Palencia"),
        ("Ligo", False, "Ligo"),  # as close to Lugo as to Lago
        ("XVII", False, "XVII"),
        ("A180", False, "A180"),
        ("5011", False, "5011"),
    ],
)
def test_only_unambiguous_near_misses_are_corrected(text, is_confident, expected):
    assert LEXICON.correct_text(text, is_confident) == expected


def test_no_lexicon_changes_a_number():
    random = Random(0)

    def make_token():
        number = str(random.randrange(10 ** random.randint(1, 5)))
        return random.choice(["", "A", "M-", "SO"]) + number + random.choice(["", "m", "km", "B"])

    lexicon = Lexicon([make_token() for _ in range(2000)] + ["SOOm", "Aloo", "loom", "SOSO"])
    for text in (make_token() for _ in range(2000)):
        assert re.findall(r"\d+", lexicon.correct_text(text, False)) == re.findall(r"\d+", text)


@pytest.mark.parametrize(
    "content",
    [
        "Valencia\nCórdoba\n",
        "\ufeffValencia\r\n\r\n Córdoba ",
        '"Valencia";"Co\u0301rdoba"',
        "Valencia,Córdoba",
    ],
)
def test_file_is_read_however_it_was_saved(tmp_path, content):
    (tmp_path / "words.txt").write_bytes(content.encode())
    lexicon = read_lexicon(tmp_path / "words.txt")
    assert lexicon.correct_text("Valencla Cordaba", False) == "Valencia Córdoba"


def test_empty_file_is_named(tmp_path):
    (tmp_path / "words.txt").write_text("\n")
    with pytest.raises(InputError, match="words.txt contains no word"):
        read_lexicon(tmp_path / "words.txt")


@pytest.mark.parametrize(
    ("word", "misread"), [("मुंबई", "मुंबइ"), ("กรุงเทพ", "กรุงเทฟ"), ("சென்னை", "சென்ணை")]
)
def test_word_with_vowel_marks_stays_whole(tmp_path, word, misread):
    (tmp_path / "words.txt").write_text(word, "utf-8")
    assert read_lexicon(tmp_path / "words.txt").correct_text(misread, False) == word


def test_normalisation_keeps_numbers_apart():
    assert normalize_text("7,5 t") == normalize_text("7.5T") != normalize_text("75 t")
