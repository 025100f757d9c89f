"""QoS profiles from the flags that the node compares."""

from __future__ import annotations

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


def make_qos(depth: int, is_reliable: bool = True, is_transient_local: bool = False) -> QoSProfile:
    qos = QoSProfile(depth=depth)
    if not is_reliable:
        qos.reliability = ReliabilityPolicy.BEST_EFFORT
    if is_transient_local:
        qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
    return qos
