"""The `detector_node` executable. It exits with code 0 on SIGINT or SIGTERM."""

from __future__ import annotations

from .ros.spin import run_node


def main() -> int:
    return run_node("detector_node")


if __name__ == "__main__":
    raise SystemExit(main())
