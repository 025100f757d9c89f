import pytest

from road_text_detector import InputError
from road_text_detector.io.gpx import read_gpx

TEXT = """\
<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="test" xmlns="http://www.topografix.com/GPX/1/1">
<wpt lat="1" lon="1"><time>2023-11-14T22:13:20Z</time></wpt>
<trk><name>Köln</name><trkseg>
<trkpt lat="48.3" lon="-11.3"><time>2023-11-14T23:13:22.5+01:00</time><hdop>3</hdop></trkpt>
<trkpt lat="48.4" lon="-11.4"/>
<trkpt lat="48.5" lon="-11.5"><time>2023-11-14T22:13:24Z</time><fix>none</fix></trkpt>
</trkseg></trk><trk><trkseg>
<trkpt lat="48.1" lon="-11.1"><time>2023-11-14T22:13:20Z</time></trkpt>
<trkpt lat="48.2" lon="-11.2"><time>2023-11-14T22:13:21</time></trkpt>
</trkseg></trk></gpx>
"""


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff\r\n" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("1/1", "1/0").replace('"1.1"', '"1.0"'),
    ],
)
def test_timed_fixes_of_all_tracks_are_read_in_order(tmp_path, text):
    (tmp_path / "a.gpx").write_bytes(text.encode())
    assert read_gpx(tmp_path / "a.gpx") == [
        (1_700_000_000_000_000_000, 48.1, -11.1, 2),
        (1_700_000_001_000_000_000, 48.2, -11.2, 2),
        (1_700_000_002_500_000_000, 48.3, -11.3, 6),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</gpx>", "", "not a valid GPX file"),
        ("48.1", "48,1", "not a valid GPX file"),
        ("48.1", "4806.0", "lat=4806.0"),
        ("time>", "name>", "three or more track points"),
        (TEXT, "", "not a valid GPX file"),
    ],
)
def test_invalid_file_is_named(tmp_path, old, new, message):
    (tmp_path / "a.gpx").write_text(TEXT.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=f"a.gpx: .*{message}"):
        read_gpx(tmp_path / "a.gpx")
