import sys
from argparse import Namespace

import pytest

from road_text_detector import InputError
from road_text_detector.cli.train import run_command


def test_train_without_pytorch_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install .*\[train\]"):
        run_command(Namespace())
