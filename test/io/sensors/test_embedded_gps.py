import shutil

import numpy as np
import pytest
from support.memory_cards import GoProFix, append_nmea_track, write_clip
from support.requirements import require_dependency

from road_text_detector.io.sensors.embedded_gps import VideoMetadata, read_video_metadata

START, IMAGES = 1_750_000_000, [np.zeros((32, 32, 3), np.uint8)] * 6
FIXES = [GoProFix(index, START + index, -48 + index / 10**4, 11.5) for index in range(6)]


@pytest.fixture(scope="module")
def metadata(tmp_path_factory):
    require_dependency(shutil.which("exiftool"), "ExifTool")
    directory = tmp_path_factory.mktemp("videos")
    fixes = {
        "-plain": [],
        "late fix": [fix._replace(mode=0) for fix in FIXES[:2]] + FIXES[2:],
        "stale start": [FIXES[0]._replace(utc_seconds=START - 500), *FIXES[1:]],
        "no fix": [fix._replace(mode=0) for fix in FIXES],
        "time-lapse": [x._replace(utc_seconds=START + 5 * x.video_seconds) for x in FIXES],
    }
    paths = [write_clip(directory / f"{name}.mp4", IMAGES, 1, None, x) for name, x in fixes.items()]
    for name, seconds in (("nmea", range(6)), ("short nmea", (0, 1, 2))):
        path = write_clip(directory / f"{name}.mp4", IMAGES, 1)
        paths.append(append_nmea_track(path, [START + second for second in seconds]))
    names = [path.stem for path in paths]
    return dict(zip(names, read_video_metadata(paths, [6] * len(paths)), strict=True))


@pytest.mark.parametrize(("name", "first_index"), [("late fix", 2), ("stale start", 1)])
def test_valid_fixes_are_on_the_clock_of_the_video(metadata, name, first_index):
    track = metadata[name].track
    assert (track.utc_start_ns, track.time_scale) == (START * 10**9, 1)
    expected = [(x.video_seconds * 10**9, x.latitude, x.longitude) for x in FIXES[first_index:]]
    np.testing.assert_allclose([point[:3] for point in track.points], expected, rtol=1e-9)


def test_time_lapse_is_measured(metadata):
    track = metadata["time-lapse"].track
    assert (track.time_scale, track.points[-1].stamp_ns) == (5, 25 * 10**9)


def test_video_without_a_fix_differs_from_one_without_gps(metadata):
    assert metadata["-plain"] == VideoMetadata()
    assert metadata["no fix"] == VideoMetadata(problem="the GPS inside the video has no fix")


def test_fixes_without_times_in_the_video_must_span_it(metadata):
    track = metadata["nmea"].track
    assert (track.utc_start_ns, track.clock_std) == (START * 10**9, 1)
    assert track.points[-1][:3] == (5 * 10**9, 48.5, 11.25)
    assert "no time of its frames" in metadata["short nmea"].problem
