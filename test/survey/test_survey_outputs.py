"""The properties of the GeoJSON and the columns of the CSV."""

import shutil
import subprocess
from contextlib import ExitStack
from dataclasses import replace

import pytest
from support.catalogues import make_sign, write_catalogue
from support.osm_cases import TAG_CASES
from support.requirements import require_dependency

from road_text_detector.batch.outputs.records import GeoJsonOutput
from road_text_detector.survey.features import FeatureCollection
from road_text_detector.survey.osm_tags import list_osm_tags

LIMIT = make_sign(
    1, "50", degrees=(50.5, -7.25), kind="speed_limit", value=50, unit="km/h", facing=184,
    width_m=0.604, height_m=0.61, utc_time="2026-03-01T08:15:30.250Z", frame=120,
)  # fmt: skip
SCHOOL = make_sign(2, "30", degrees=(50, 7), kind="speed_limit", value=30, conditions=["7-17h"])


@pytest.mark.parametrize(("text", "attributes", "expected"), TAG_CASES)
def test_tags_are_given_only_where_they_are_certain(text, attributes, expected):
    tags = list_osm_tags(make_sign(1, text, **attributes))
    assert {key: value for key, value in tags.items() if value is not None} == expected


def test_source_frame_and_time_are_of_one_pass():
    later = make_sign(2, "50 km/h", degrees=(50.5, -7.25), frame=7)
    collection = FeatureCollection()
    collection.add_sign("a.mp4", LIMIT)
    later = replace(later, map_point=replace(later.map_point, id=1))
    collection.add_sign("b.mp4", later)
    (feature,) = collection.features.values()
    assert [feature["properties"][key] for key in ("text", "source", "frame", "utc_time")] == [
        "50 km/h", "a.mp4", 120, LIMIT.utc_time
    ]  # fmt: skip


@pytest.mark.parametrize("suffix", [".geojson", ".csv"])
def test_gdal_filters_by_the_flat_properties(tmp_path, suffix):
    require_dependency(shutil.which("ogrinfo"), "GDAL's ogrinfo")
    path, options = tmp_path / f"signs{suffix}", []
    if suffix == ".csv":
        write_catalogue(path.with_suffix(".html"), [LIMIT, SCHOOL])
        for option in (
            "AUTODETECT_TYPE=YES",
            "X_POSSIBLE_NAMES=longitude",
            "Y_POSSIBLE_NAMES=latitude",
        ):
            options += ["-oo", option]
    else:
        with ExitStack() as stack:
            (output := GeoJsonOutput(path)).open_run(stack)
            for sign in (LIMIT, SCHOOL):
                output.write_sign("drive.mp4", sign)
            output.finish_run()

    def select_features(condition):
        command = ["ogrinfo", "-al", "-q", *options, "-where", condition, path]
        return subprocess.check_output(command, text=True)

    listing = select_features("kind = 'speed_limit' AND value > 40")
    assert listing.count("OGRFeature") == 1
    for expected in (
        "POINT (-7.25 50.5)", "facing (Integer) = 184", "width_m (Real) = 0.6",
        "height_m (Real) = 0.61", "utc_time (DateTime) = 2026/03/01 08:15:30.250+00",
        "frame (Integer) = 120", "source (String) = drive.mp4", "traffic_sign (String) = maxspeed",
    ):  # fmt: skip
        assert expected in listing
    assert "POINT (7 50)" in select_features("conditions = '7-17h' AND maxspeed IS NULL")
