"""A workaround for rclpy's lifecycle service."""

from __future__ import annotations

from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.lifecycle import LifecycleNode


def reject_invalid_transitions(node: LifecycleNode) -> None:
    """Make `~/change_state` answer `success=False` to a transition that is not available.

    rclpy raises from the service callback instead, which terminates the process.
    """
    service: Any = next(s for s in node.services if s.srv_type is ChangeState)
    change_state = service.callback

    def handle_request(request: Any, response: Any) -> Any:
        try:
            return change_state(request, response)
        except RuntimeError as error:  # the base of RCLError, which rclpy does not export
            node.get_logger().warning(
                f"Rejected lifecycle transition {request.transition.id}: "
                f"{str(error).split(', at ')[0]}"
            )
            response.success = False
            return response

    service.callback = handle_request
