from pathlib import Path
from xml.etree import ElementTree

import pytest

from road_text_detector.ros.dds import Middleware, get_profile_variables

SMALL_BUFFER, LARGE_BUFFER = 2 * 212_992, 2 * (4 << 20)
FAST_DDS, CYCLONE, ZENOH = "rmw_fastrtps_cpp", "rmw_cyclonedds_cpp", "rmw_zenoh_cpp"


def read_profile_values(environment, buffer_size, tag):
    (path,) = get_profile_variables(environment, buffer_size).values()
    return [element.text for element in ElementTree.parse(path).iterfind(f".//{{*}}{tag}")]


def make_middleware(rmw_name, buffer_size, **environment):
    environment |= get_profile_variables(environment, buffer_size)
    return Middleware(rmw_name, environment, buffer_size)


@pytest.mark.parametrize("buffer_size", [SMALL_BUFFER, LARGE_BUFFER])
@pytest.mark.parametrize(
    "environment",
    [
        {},
        {"ROS_DISTRO": "humble", "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"},
        {"ROS_DISTRO": "jazzy", "ROS_LOCALHOST_ONLY": "1"},
        {"ROS_DISTRO": "kilted", "ROS_LOCALHOST_ONLY": "1"},
        {"ROS_DISTRO": "lyrical", "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"},
    ],
)
def test_profile_has_unrestricted_udp_unless_ros_adds_a_whitelist(environment, buffer_size):
    assert read_profile_values(environment, buffer_size, "type") == ["SHM", "UDPv4"]
    assert read_profile_values(environment, buffer_size, "address") == []


def test_profile_preserves_the_localhost_whitelist_of_humble():
    environment = {"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "1"}
    assert read_profile_values(environment, SMALL_BUFFER, "type") == ["SHM"]
    assert read_profile_values(environment, LARGE_BUFFER, "address") == ["127.0.0.1"]


def test_profile_receives_over_udp_only_if_the_buffer_holds_a_frame():
    assert read_profile_values({}, LARGE_BUFFER, "defaultUnicastLocatorList")
    assert not read_profile_values({}, SMALL_BUFFER, "defaultUnicastLocatorList")


@pytest.mark.parametrize(
    ("distribution", "expected_prefix"),
    [("humble", "FASTRTPS"), ("jazzy", "FASTRTPS"), ("kilted", "FASTDDS"), ("lyrical", "FASTDDS")],
)
def test_profile_variable_matches_the_fast_dds_version(distribution, expected_prefix):
    (name,) = get_profile_variables({"ROS_DISTRO": distribution})
    assert name == f"{expected_prefix}_DEFAULT_PROFILES_FILE"


def test_user_configuration_takes_precedence(tmp_path, monkeypatch):
    assert get_profile_variables({"FASTRTPS_DEFAULT_PROFILES_FILE": "user.xml"}) == {}
    monkeypatch.chdir(tmp_path)
    Path("DEFAULT_FASTRTPS_PROFILES.xml").touch()
    assert get_profile_variables({}) == {}


@pytest.mark.parametrize(
    ("middleware", "is_buffer_limited", "expected_terms"),
    [
        (make_middleware(FAST_DDS, SMALL_BUFFER), True, {"sysctl", "PROFILES_FILE"}),
        (make_middleware(FAST_DDS, LARGE_BUFFER), False, {"sysctl"}),
        (make_middleware(FAST_DDS, 64 << 20), False, set()),
        (
            make_middleware(FAST_DDS, SMALL_BUFFER, FASTDDS_DEFAULT_PROFILES_FILE="user.xml"),
            False,
            {"sysctl", "Fast DDS"},
        ),
        (make_middleware(CYCLONE, SMALL_BUFFER), True, {"sysctl", "CYCLONEDDS_URI"}),
        (make_middleware(ZENOH, SMALL_BUFFER), False, set()),
    ],
)
def test_remedy_applies_to_the_rmw_in_use(middleware, is_buffer_limited, expected_terms):
    terms = {"sysctl", "PROFILES_FILE", "Fast DDS", "CYCLONEDDS_URI"}
    assert {term for term in terms if term in middleware.format_loss_remedy()} == expected_terms
    assert middleware.is_buffer_limited == is_buffer_limited
