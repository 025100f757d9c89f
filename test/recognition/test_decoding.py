"""The beam search, the language model and the posterior."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

from road_text_detector.recognition.alphabet import CLASS_INDICES, GLYPHS
from road_text_detector.recognition.ctc import build_lattice, decode_lattice
from road_text_detector.recognition.posterior import compute_posterior
from road_text_detector.recognition.recogniser import load_built_in_recogniser
from road_text_detector.texts import NUMBER


def decode_steps(steps):
    """Each step is {character: probability}, where "" is the blank."""
    logits = np.full((len(steps), len(GLYPHS)), -50, np.float32)
    for row, step in zip(logits, steps, strict=True):
        for character, probability in step.items():
            row[CLASS_INDICES.get(character, 0)] = math.log(probability)
    recogniser = load_built_in_recogniser()
    return decode_lattice(build_lattice(logits), recogniser.code_points, recogniser.language_model)


def decode_template(template, alternatives):
    """The posterior of `template`, whose `?` is any of `alternatives`."""
    steps = [x for c in template for x in (alternatives if c == "?" else {c: 1}, {"": 1})]
    return compute_posterior(decode_steps(steps))


@pytest.mark.parametrize("seed", range(5))
def test_beam_search_equals_the_sum_over_all_alignments(seed):
    labels, probabilities = ["", "1", "2"], np.random.default_rng(seed).dirichlet([9] * 3, 3)
    expected = Counter()
    for path in itertools.product(range(3), repeat=3):
        text = "".join(labels[index] for index, _ in itertools.groupby(path))
        expected[text] += math.prod(probabilities[range(3), path])
    hypotheses = decode_steps([dict(zip(labels, row, strict=True)) for row in probabilities])
    assert {x.text: x.likelihood for x in hypotheses} == pytest.approx(dict(expected), abs=1e-6)


@pytest.mark.parametrize(
    ("template", "expected"),
    [("Ov?edo", "Oviedo"), ("Wor?d", "World"), ("Ber?in", "Berlin"), ("EX?T", "EXIT")],
)
def test_language_model_resolves_letters_that_look_alike(template, expected):
    assert decode_template(template, dict.fromkeys("ilI", 1 / 3))[expected] > 0.7


@pytest.mark.parametrize("text", ["МОСКВА", "ОРЕХОВО", "ΑΘΗΝΑ", "METRO", "Тверь"])
def test_word_of_shared_glyphs_gets_one_script(text):
    assert decode_template(text, {}) == {text: pytest.approx(1)}


@pytest.mark.parametrize("seed", range(20))
def test_language_model_changes_no_number(seed):
    random = np.random.default_rng(seed)
    template = random.choice(["?0", "5? km", "A-?", "1?0 m", "EXIT 2?", "?"])
    characters = random.choice([*"0158", "S", "l", ""], 3, replace=False).tolist()
    alternatives = dict(zip(characters, random.dirichlet([9] * 3), strict=True))
    expected, actual = Counter(), Counter()
    for character, probability in alternatives.items():
        expected[tuple(NUMBER.findall(template.replace("?", character)))] += probability
    for text, probability in decode_template(template, alternatives).items():
        actual[tuple(NUMBER.findall(text))] += probability
    assert dict(actual) == pytest.approx(dict(expected), abs=1e-3)
