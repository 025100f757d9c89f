"""Rebuild `recogniser.npz` from rendered lines and the public sets' `train` splits."""

from __future__ import annotations

import argparse
import logging
from pathlib import Path

from road_text_detector.training.recogniser.fitting import Schedule, train_recogniser
from road_text_detector.training.recogniser.samples import SampleGenerator

from .recogniser_sources import load_sources


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds the sets")
    parser.add_argument("models", type=Path, help="the output directory")
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"))
    parser.add_argument("--cache", type=Path, default=Path(".cache/recogniser"))
    parser.add_argument("--shards", type=int, default=5000)
    parser.add_argument("--steps", type=int, default=16)
    parser.add_argument("--columns", type=int, default=96000)
    parser.add_argument("--rate", type=float, default=4e-3)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    arguments.cache.mkdir(parents=True, exist_ok=True)
    sources = load_sources(arguments.data, arguments.fonts, arguments.cache / "sources.npz")
    schedule = Schedule(arguments.shards, steps_per_shard=arguments.steps, batch_columns=arguments.columns, learning_rate=arguments.rate)
    train_recogniser(SampleGenerator(sources), schedule, arguments.cache / "checkpoint.pt")


if __name__ == "__main__":
    main()
