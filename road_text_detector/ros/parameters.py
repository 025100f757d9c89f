"""`Config` as ROS parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..config import PRESET, SETTINGS, Config, Setting
from ..errors import InputError
from ..io.settings import is_ros_parameter


def _make_descriptor(setting: Setting) -> ParameterDescriptor:
    # Dynamic typing accepts `2` for a float setting. `Config` checks the type instead.
    descriptor = ParameterDescriptor(
        description=setting.description,
        additional_constraints=setting.expected,
        dynamic_typing=True,
    )
    if type(setting.default) is int:
        minimum, maximum = setting.allowed
        descriptor.integer_range = [IntegerRange(from_value=minimum, to_value=maximum, step=1)]
    elif type(setting.default) is float:
        minimum, maximum = map(float, setting.allowed)
        descriptor.floating_point_range = [FloatingPointRange(from_value=minimum, to_value=maximum)]
    return descriptor


class ConfigParameters:
    """Declares every setting, and calls `apply_config`, which may raise InputError, on a change.

    The node must declare its overrides automatically, so that a misspelt name is detected.
    """

    def __init__(self, node: Node, apply_config: Callable[[Config], None]) -> None:
        self._node, self._apply_config = node, apply_config
        overrides = {
            name: node.get_parameter(name).value
            for name in node.get_parameters_by_prefix("")
            if not is_ros_parameter(name)
        }
        self.config = Config().updated(overrides)
        for name in overrides:
            node.undeclare_parameter(name)
        for setting, value in zip(
            [PRESET, *SETTINGS.values()], self.config.values().values(), strict=True
        ):
            node.declare_parameter(
                setting.name, value, _make_descriptor(setting), ignore_override=True
            )
        node.add_on_set_parameters_callback(self._on_set_parameters)
        self._sync_condition = node.create_guard_condition(self._sync_parameters)

    def _on_set_parameters(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        try:
            config = self.config.updated(
                {p.name: p.value for p in parameters if not is_ros_parameter(p.name)}
            )
            if config != self.config:
                self._apply_config(config)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.config = config
        self._sync_condition.trigger()
        return SetParametersResult(successful=True)

    def _sync_parameters(self) -> None:
        """Update the parameters that a new preset changed. The set callback may not do this."""
        stale_parameters = [
            Parameter(name, value=value)
            for name, value in self.config.values().items()
            if repr(self._node.get_parameter(name).value) != repr(value)
        ]
        if stale_parameters:
            self._node.set_parameters_atomically(stale_parameters)
