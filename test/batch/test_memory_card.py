"""Consecutive videos, videos with GPS inside, and geotagged photos."""

import json
import shutil
from itertools import product

import numpy as np
import pytest
from support.memory_cards import GoProFix, format_time, write_clip, write_photo
from support.recordings import read_rows
from support.requirements import require_dependency
from support.routes import convert_to_degrees, measure_geo_error
from support.scenes import call_cli, get_error_lines

from road_text_detector import InputError
from road_text_detector.batch import scheduler
from road_text_detector.batch.location_inputs import LocationInputs
from road_text_detector.batch.planning import SourcePlan
from road_text_detector.batch.sources import Source
from road_text_detector.io.frame_reader import VideoProperties
from road_text_detector.synthetic.drive import Drive

START, FRAME_RATE, SPEED = 1_750_000_000, 5, 10
SIGN_POINT, FIELD_OF_VIEW = (40.15, 0.5), ("--fov", 55.5)
"""The drive goes east, and passes below the demo's sign `Exit 17` after 4 s."""


@pytest.fixture(scope="module")
def frames():
    drive = Drive(640, 360)
    return [drive.render_frame(95 + index * SPEED // FRAME_RATE)[0] for index in range(20)]


def get_degrees(seconds):
    return convert_to_degrees((SPEED * seconds, 0))


def write_track(path, speed_factor=1):
    """It starts 10 s before the drive."""
    rows = [
        '<trkpt lat="{}" lon="{}"><time>{}</time></trkpt>'.format(
            *get_degrees(second * speed_factor), format_time(START + second, "%FT%TZ")
        )
        for second in range(-10, 15)
    ]
    path.write_text(f"<gpx><trk><trkseg>{''.join(rows)}</trkseg></trk></gpx>")
    return path


def write_gopro_clip(path, frames, start_seconds):
    fixes = [
        GoProFix(x, START + start_seconds + x, *get_degrees(start_seconds + x))
        for x in np.arange(0, len(frames) / FRAME_RATE, 0.5)
    ]
    return write_clip(path, frames, FRAME_RATE, START + 7200, fixes)


def detect_signs(directory, *arguments):
    """Return the records of the sign, the other outputs' texts, and the messages."""
    paths = [directory / name for name in ("signs.jsonl", "frames.jsonl", "signs.geojson")]
    run = call_cli("detect", *arguments, "--signs", paths[0], "-o", paths[1], "--geojson", paths[2])
    assert run.returncode == 0, run.stderr
    records = [record for record in read_rows(paths[0]) if "Harbour" in json.dumps(record)]
    return records, [path.read_text() for path in paths], get_error_lines(run)


def measure_error(record):
    return measure_geo_error(record["latitude"], record["longitude"], SIGN_POINT)


def format_utc(seconds):
    return format_time(START + seconds, "%FT%T.%f")[:-3] + "Z"


def test_sign_across_two_files_is_one_record_of_its_best_view(frames, tmp_path):
    # The names are in the opposite order of the times, and the camera's clock is an hour ahead.
    write_clip(tmp_path / "card/b.mp4", frames[:5], FRAME_RATE, START + 3600)
    path = write_clip(tmp_path / "card/a.mp4", frames[5:], FRAME_RATE, START + 3601)
    options = "--gpx", write_track(tmp_path / "a.gpx"), "--gpx-offset", 10, *FIELD_OF_VIEW
    (record,), _, messages = detect_signs(tmp_path, path.parent, *options)
    assert measure_error(record) < 2 and not messages
    assert (record["source"], record["first_frame"], record["first_stamp_ns"]) == (str(path), 0, 0)
    assert record["utc_time"] == format_utc(1 + record["frame"] / FRAME_RATE)
    rows = read_rows(tmp_path / "frames.jsonl")
    assert [row["frame"] for row in rows] == [*range(5), *range(15)]
    assert record["id"] in [line.get("sign") for line in rows[4]["detections"]]
    best_polygons = [line["polygon"] for line in rows[5 + record["frame"]]["detections"]]
    assert record["lines"][-1]["polygon"] in best_polygons


@pytest.fixture(scope="module")
def card(frames, tmp_path_factory):
    """The drive as two chapters of a GoPro, and twice as photos in reverse name order."""
    require_dependency(shutil.which("exiftool"), "ExifTool")
    directory = tmp_path_factory.mktemp("card")
    write_gopro_clip(directory / "100GOPRO/GH010001.MP4", frames[:10], 0)
    write_gopro_clip(directory / "100GOPRO/GH020001.MP4", frames[10:], 2)
    for index, name in product(range(0, len(frames), 3), ("101PHOTO", "102PHOTO")):
        seconds = index / FRAME_RATE
        write_photo(
            directory / f"{name}/{99 - index}.jpg",
            frames[index],
            get_degrees(seconds),
            DateTimeOriginal=format_time(START + 60 + seconds, "%Y:%m:%d %T"),
            SubsecTimeOriginal=format_time(seconds, "%f"),
            OffsetTimeOriginal="+00:00",
            FocalLengthIn35mmFilm=34,
        )
    write_photo(directory / "103OTHER/untagged.jpg", frames[0][:64, :64])
    return directory


@pytest.fixture(scope="module")
def card_outputs(card, tmp_path_factory):
    return detect_signs(tmp_path_factory.mktemp("outputs"), card)


def test_card_needs_no_options(card, card_outputs):
    (video, photo, repeat), (_, _, geojson), messages = card_outputs
    assert "GH020001" in video["source"] and measure_error(video) < min(5, video["geo_std"])
    assert video["utc_time"] == format_utc(2 + video["frame"] / FRAME_RATE)
    index = 99 - int(photo["source"].removesuffix(".jpg")[-2:])
    assert photo["utc_time"] == format_utc(60 + index / FRAME_RATE) and measure_error(photo) < 2
    assert repeat["id"] > photo["id"] > video["id"] and repeat["map_point"] == photo["map_point"]
    (feature,) = (x for x in json.loads(geojson)["features"] if x["id"] == photo["map_point"])
    assert feature["properties"]["pass_count"] == 2
    assert len(messages) == 2 and "GH010001.MP4 and 1 more: the field of view" in messages[0]
    assert "untagged.jpg: no positions" in messages[1]


def test_workers_give_the_same_ids_and_map(card, card_outputs, tmp_path, monkeypatch):
    """The videos exceed the size limit, so they are processed here after all."""
    kinds, submit = [], scheduler.Scheduler._submit_recording
    monkeypatch.setattr(
        scheduler.Scheduler,
        "_submit_recording",
        lambda self, recording, tasks: (
            kinds.append(recording.kind) or submit(self, recording, tasks)
        ),
    )
    monkeypatch.setattr(scheduler, "_MAX_WORKER_BYTES", 250_000)
    assert detect_signs(tmp_path, card, "--jobs", 2) == card_outputs and kinds == ["photos"] * 2


def test_photos_that_contradict_their_direction_give_no_position(card, tmp_path):
    (record,), _, _ = detect_signs(tmp_path, card / "101PHOTO", "--camera-direction", "rear")
    assert "latitude" not in record


def test_missing_exiftool_is_named_only_if_positions_are_requested(tmp_path, monkeypatch):
    path = write_clip(tmp_path / "a.mp4", [np.zeros((32, 32, 3), np.uint8)], FRAME_RATE)
    monkeypatch.setenv("PATH", str(tmp_path))
    run = call_cli("detect", path)
    assert (run.returncode, get_error_lines(run)) == (0, [])
    assert "install libimage-exiftool-perl" in detect_signs(tmp_path, path)[2][0]


def test_time_lapse_needs_its_factor(frames, tmp_path):
    path = write_clip(tmp_path / "a.mp4", frames, 12 * FRAME_RATE)
    # At this speed, only the size of the letters shows that the scale is wrong.
    options = path, "--gpx", write_track(tmp_path / "a.gpx", 0.5), "--gpx-offset", 10
    (record,), _, _ = detect_signs(tmp_path, *options, *FIELD_OF_VIEW, "--time-lapse", 24)
    assert measure_error(record) < 2
    assert record["utc_time"] == format_utc(2 * record["frame"] / FRAME_RATE)
    assert record["last_stamp_ns"] == round(record["last_frame"] * 1e9 / (12 * FRAME_RATE))
    (record,), _, _ = detect_signs(tmp_path, *options, *FIELD_OF_VIEW)
    assert "latitude" not in record


def test_rear_camera_needs_its_direction(frames, tmp_path):
    path = write_clip(tmp_path / "a.mp4", frames[::-1], FRAME_RATE)
    options = path, "--gpx", write_track(tmp_path / "a.gpx", -1), "--gpx-offset", 6.2
    options += FIELD_OF_VIEW
    (record,), _, messages = detect_signs(tmp_path, *options, "--camera-direction", "rear")
    assert measure_error(record) < 2 and abs(record["facing"] - 270) < 10 and not messages
    (record,), _, (message,) = detect_signs(tmp_path, *options)
    assert not {"latitude", "utc_time"} & record.keys()
    assert message.endswith("--camera-direction 180")


def make_plan(tmp_path, name, creation_seconds, size=(64, 48)):
    creation_ns = None if creation_seconds is None else (START + creation_seconds) * 10**9
    video = VideoProperties(size, 60_400_000_000 if "long" in name else 60 * 10**9, creation_ns)
    return SourcePlan(Source(tmp_path / name, "video", ()), frame_rate=30, video=video)


@pytest.mark.parametrize(
    ("videos", "expected"),
    [
        ([("1F", 0), ("1R", 0), ("2F", 60), ("2R", 60)], ["1F 2F", "1R 2R"]),
        ([("a", 0), ("overlap", 59), ("gap", 121)], ["a", "overlap", "gap"]),
        ([("a", 0), ("b", 60, (32, 24))], ["a", "b"]),
        ([("a", None), ("b", None)], ["a", "b"]),
        ([(f"long{n}", 60 * n) for n in range(4)], ["long0 long1 long2", "long3"]),
    ],
)
def test_only_consecutive_files_of_one_camera_are_joined(tmp_path, videos, expected):
    plans = [make_plan(tmp_path, *video) for video in videos]
    recordings = LocationInputs().create_recordings(plans, needs_positions=False)
    assert [" ".join(x.plan.source.path.name for x in r.parts) for r in recordings] == expected


def test_one_track_serves_videos_by_their_creation_times(tmp_path):
    inputs = LocationInputs(write_track(tmp_path / "a.gpx"), 3, None, 90)

    def align_videos(*creation_times):
        plans = [make_plan(tmp_path, str(i), x) for i, x in enumerate(creation_times)]
        return inputs.create_recordings(plans, needs_positions=False)

    assert [x.utc_start_ns / 1e9 - START for x in align_videos(3700, 3600)] == [93, -7]
    for creation_times, cause in (((0, None), "no creation time"), ((0, 0), "overlap")):
        with pytest.raises(InputError, match=cause):
            align_videos(*creation_times)
