import numpy as np
import pytest
from support.memory_cards import write_photo

from road_text_detector.io.images.geotags import read_geotag
from road_text_detector.io.sensors.times import format_utc_time

IMAGE, DEGREES = np.zeros((30, 40, 3), np.uint8), (-33.8568, -70.6483)
CAMERA_TIME = {"DateTimeOriginal": "2025:06:01 14:00:10", "SubsecTimeOriginal": "25"}
GPS_TIME = {"GPSDateStamp": "2025:06:01", "GPSTimeStamp": (12, 0, 10)}


@pytest.fixture
def read_tags(tmp_path):
    return lambda **tags: read_geotag(write_photo(tmp_path / "a.jpg", IMAGE, DEGREES, **tags))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_position_and_direction(tmp_path, name):
    tags = {"GPSImgDirection": 271.5, "GPSImgDirectionRef": "M", "GPSHPositioningError": 7}
    geotag = read_geotag(write_photo(tmp_path / name, IMAGE, DEGREES, **tags))
    assert geotag[:2] == pytest.approx(DEGREES, abs=1e-7)
    assert (geotag.std, geotag.bearing, geotag.is_magnetic) == (7, 271.5, True)


@pytest.mark.parametrize(
    "tags",
    [
        {"GPSStatus": "V"},
        {"GPSLatitudeRef": ""},
        {"GPSLatitude": (91, 0, 0)},
        {"GPSLatitude": (0, 0, 0), "GPSLongitude": (0, 0, 0)},
        {"GPSHPositioningError": 1400},
    ],
)
def test_invalid_position_is_no_geotag(read_tags, tags):
    assert read_tags(**tags) is None


def test_other_files_have_no_geotag(tmp_path):
    (tmp_path / "empty.jpg").touch()
    paths = tmp_path / "empty.jpg", tmp_path / "absent.jpg", write_photo(tmp_path / "a.jpg", IMAGE)
    assert list(map(read_geotag, paths)) == [None] * 3


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (CAMERA_TIME, None),
        (CAMERA_TIME | {"OffsetTimeOriginal": "+02:00"}, "2025-06-01T12:00:10.250Z"),
        (CAMERA_TIME | {"OffsetTimeOriginal": "   :  "}, None),
        (CAMERA_TIME | GPS_TIME, "2025-06-01T12:00:10.250Z"),
        (GPS_TIME | {"DateTimeOriginal": "2025:06:01 14:03:00"}, "2025-06-01T12:00:10.000Z"),
        (GPS_TIME | {"DateTimeOriginal": "0000:00:00 00:00:00"}, "2025-06-01T12:00:10.000Z"),
    ],
)
def test_utc_needs_a_time_zone_or_the_receiver(read_tags, tags, expected):
    assert format_utc_time(read_tags(**tags).utc_ns or 0) == expected


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"FocalLengthIn35mmFilm": 27}, 0.75),
        ({"FocalLengthIn35mmFilm": 0, "FocalLength": 4.2}, None),
        ({"FocalLength": 18, "FocalPlaneXResolution": 6350, "ExifImageWidth": 6000}, 0.75),
    ],
)
def test_focal_length_is_a_fraction_of_the_longer_side(read_tags, tags, expected):
    assert read_tags(**tags).focal_length == pytest.approx(expected)
