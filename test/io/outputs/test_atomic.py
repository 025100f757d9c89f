import os
import subprocess
import sys
import tempfile

import pytest

from road_text_detector import InputError
from road_text_detector.io.outputs.atomic import replace_atomically, write_atomically
from road_text_detector.io.outputs.locked_directory import create_temporary_directory


def test_second_writer_is_refused_and_the_first_is_unharmed(tmp_path):
    with replace_atomically(tmp_path / "a") as temporary_path:
        temporary_path.write_text("first")
        with pytest.raises(InputError, match="another run"):
            write_atomically(tmp_path / "a", b"second")
    assert (os.listdir(tmp_path), (tmp_path / "a").read_text()) == (["a"], "first")


def test_only_temporary_directories_of_dead_processes_are_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "road-text-results").mkdir()
    with create_temporary_directory() as live_directory:
        script = (
            "import os, road_text_detector.io.outputs.locked_directory as module\n"
            "directory = module.create_temporary_directory()\n"
            "(directory.path / 'data').touch()\n"
            "os._exit(0)"
        )
        environment = os.environ | {"TMPDIR": str(tmp_path)}
        subprocess.run([sys.executable, "-c", script], env=environment, check=True)
        assert len(os.listdir(tmp_path)) == 3
        create_temporary_directory().cleanup()
        assert set(os.listdir(tmp_path)) == {"road-text-results", live_directory.name}
    assert os.listdir(tmp_path) == ["road-text-results"]
