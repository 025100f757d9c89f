"""Middleware configuration for large best-effort images. This module does not import ROS."""

from __future__ import annotations

import os
import shlex
import socket
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_VERSION_2_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_VERSION_3_VARIABLE = "FASTDDS_DEFAULT_PROFILES_FILE"
_USER_VARIABLES = (_VERSION_2_VARIABLE, _VERSION_3_VARIABLE, "FASTDDS_BUILTIN_TRANSPORTS")
_DEFAULT_PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_PROFILE_DIRECTORY = Path(__file__).parent
_REQUESTED_BUFFER_SIZE = 32 << 20  # receiveBufferSize in fastdds_udp_input.xml
_MIN_BUFFER_SIZE = 1920 * 1080 * 3  # one 1080p bgr8 frame
_CYCLONE_CONFIG = (
    '<CycloneDDS><Domain><Internal><SocketReceiveBufferSize min="10MB"/>'
    "</Internal></Domain></CycloneDDS>"
)


def measure_receive_buffer_size() -> int:
    """Return the bytes that the kernel grants a UDP socket. Linux caps it at 2 × rmem_max."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        with suppress(OSError):  # macOS rejects a request above its limit
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _REQUESTED_BUFFER_SIZE)
        return probe.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)


def get_profile_variables(environment: Mapping[str, str], buffer_size: int = 0) -> dict[str, str]:
    """Return the variables that select a Fast DDS profile, or none if the user has configured one.

    Every profile sends through a large shared-memory segment. If `buffer_size` holds a frame, the
    profile receives over UDP. With a smaller buffer UDP would also lose reliable frames.
    """
    if any(map(environment.get, _USER_VARIABLES)) or _has_default_profile_file():
        return {}
    path = _get_profile_path(environment, is_udp_input=buffer_size >= _MIN_BUFFER_SIZE)
    return {_get_profile_variable(environment): path}


def _get_profile_variable(environment: Mapping[str, str]) -> str:
    """Fast DDS 3, from Kilted on, renamed the variable. Unsourced installs have no ROS_DISTRO."""
    prefixes = environment.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    is_version_3 = environment.get("ROS_DISTRO", "") >= "kilted" or any(
        Path(prefix, "share/fastdds").is_dir() for prefix in prefixes
    )
    return _VERSION_3_VARIABLE if is_version_3 else _VERSION_2_VARIABLE


def _has_default_profile_file() -> bool:
    return any(map(os.path.exists, _DEFAULT_PROFILE_FILES))


def _get_profile_path(environment: Mapping[str, str], is_udp_input: bool) -> str:
    # Humble confines traffic with an interface whitelist, which an unrestricted UDP transport would
    # bypass, and it ignores ROS_AUTOMATIC_DISCOVERY_RANGE. Later distributions confine discovery
    # with locator lists, which apply to every transport.
    is_whitelisted = (
        environment.get("ROS_DISTRO") == "humble" and environment.get("ROS_LOCALHOST_ONLY") == "1"
    )
    name = f"fastdds{'_udp_input' if is_udp_input else ''}{'_local' if is_whitelisted else ''}.xml"
    return str(_PROFILE_DIRECTORY / name)


@dataclass(frozen=True)
class Middleware:
    """The RMW implementation of a running node, with its environment and UDP buffer size."""

    rmw_name: str
    environment: Mapping[str, str]
    buffer_size: int

    @property
    def is_buffer_limited(self) -> bool:
        """Whether the kernel's UDP buffer limit is expected to lose large best-effort frames."""
        uses_udp = self._is_cyclone or (self._is_fast_dds and self._is_profile_automatic)
        return uses_udp and self.buffer_size < _MIN_BUFFER_SIZE

    def format_loss_remedy(self) -> str:
        """Return the steps that stop the loss of best-effort frames on this RMW implementation."""
        node_steps = []
        if (self._is_fast_dds or self._is_cyclone) and self.buffer_size < _REQUESTED_BUFFER_SIZE:
            node_steps.append(f"run `sudo sysctl -w net.core.rmem_max={_REQUESTED_BUFFER_SIZE}`")
        if self._is_cyclone and not self.environment.get("CYCLONEDDS_URI"):
            node_steps.append(f"set CYCLONEDDS_URI={shlex.quote(_CYCLONE_CONFIG)}")
        if self._is_fast_dds and not self._is_profile_automatic:
            profile_path = _get_profile_path(self.environment, is_udp_input=True)
            node_steps.append(f"copy the settings of {profile_path} into your Fast DDS profile")
        remedies = [f"{', '.join(node_steps)} and restart the node"] if node_steps else []
        if self._is_fast_dds and self.is_buffer_limited:
            profile_path = _get_profile_path(self.environment, is_udp_input=False)
            variable = _get_profile_variable(self.environment)
            remedies.append(f"start the camera with {variable}={shlex.quote(profile_path)}")
        return "; or ".join([*remedies, "make the camera's publisher reliable"])

    @property
    def _is_fast_dds(self) -> bool:
        return self.rmw_name.startswith(("rmw_fastrtps", "rmw_fastdds"))

    @property
    def _is_cyclone(self) -> bool:
        return self.rmw_name.startswith("rmw_cyclonedds")

    @property
    def _is_profile_automatic(self) -> bool:
        """Whether the profile in use is the one that `get_profile_variables` selects."""
        path = _get_profile_path(self.environment, self.buffer_size >= _MIN_BUFFER_SIZE)
        return self.environment.get(_get_profile_variable(self.environment)) == path
