DATA ?= ../shared/data
# The directory of the uncut drives and their labels, for `make benchmark`.
DRIVES ?= $(DATA)/drives
# The distribution whose PyPI wheels the tests use when no ROS is sourced: jazzy or kilted.
ROS_WHEELS ?= jazzy
# The number of pytest-xdist workers. 0 runs the tests in pytest's own process.
TEST_JOBS ?= 2
# Python compiles the modules that it imports, which are a small fraction of those installed.
PIP_INSTALL = -m pip install --quiet --disable-pip-version-check --no-compile

ifdef ROS_DISTRO
TEST_VENV = .venv-$(ROS_DISTRO)
else
TEST_VENV = .venv-wheels-$(ROS_WHEELS)
TEST_ENVIRONMENT = AMENT_PREFIX_PATH="$$VIRTUAL_ENV"
endif

INSTALL_CHECKS = test-install-oldest test-install-newest test-install-ros

.PHONY: demo test test-training test-venv test-install $(INSTALL_CHECKS) lint docs \
	models experiments benchmark

demo: .venv/has-read
	.venv/bin/road-text demo

# ISOLATE is an optional command prefix, such as .ci/isolate.
test: test-venv
	. $(TEST_VENV)/bin/activate && $(TEST_ENVIRONMENT) $(ISOLATE) python -m pytest \
		--numprocesses=$(TEST_JOBS) --dist=loadgroup $(ARGS)

# PyTorch is large, so only these tests and `make models` install it.
test-training: .venv-train/ready
	$(ISOLATE) .venv-train/bin/python -m pytest test/training $(ARGS)

test-venv: $(TEST_VENV)/ready

test-install: $(INSTALL_CHECKS)

$(INSTALL_CHECKS): test-install-%: .venv/has-read
	test/install/check_$*.sh

# In the tests' venv, so that mypy sees rclpy's annotations.
lint: $(TEST_VENV)/has-lint
	$(TEST_VENV)/bin/ruff check .
	$(TEST_VENV)/bin/ruff format --check .
	$(TEST_VENV)/bin/mypy
	$(TEST_VENV)/bin/lint-imports --no-cache

docs: .venv/has-read
	.venv/bin/python -m tools.settings_reference

models: .venv-train/ready
	.venv-train/bin/python -m tools.build_models $(DATA) models $(ARGS)

experiments: .venv/has-benchmark
	.venv/bin/python -m experiments $(DATA) docs/experiments.md

# The node needs the tests' ROS.
benchmark: .venv/has-benchmark test-venv
	.venv/bin/python -m benchmarks.pipeline $(DRIVES)
	.venv/bin/python -m benchmarks.pipeline $(DATA)/clips
	.venv/bin/python -m benchmarks.ocr_peer $(DRIVES)
	.venv/bin/python -m benchmarks.jobs $(DRIVES)
	.venv/bin/python -m benchmarks.stream $(DATA)
	.venv/bin/python -m benchmarks.reading $(DATA)
	.venv/bin/python -m benchmarks.hard_frames $(DATA)
	.venv/bin/python -m benchmarks.video $(DATA)
	. $(TEST_VENV)/bin/activate && $(TEST_ENVIRONMENT) $(ISOLATE) python -m benchmarks.node_cpu $(DATA)
	.venv/bin/python -m benchmarks.peers $(DATA) $(ARGS)

.venv/has-%: setup.py .python-version
	@scripts/create_venv.sh .venv
	.venv/bin/python $(PIP_INSTALL) --editable '.[$*]'
	@touch $@

.venv-train/ready: setup.py .python-version
	@scripts/create_venv.sh $(@D)
	$(@D)/bin/python $(PIP_INSTALL) --editable '.[train]' pytest
	@touch $@

$(TEST_VENV)/has-lint: $(TEST_VENV)/ready
	$(@D)/bin/python $(PIP_INSTALL) --editable '.[lint]'
	@touch $@

.venv-wheels-%/ready: setup.py .python-version test/support/ros/install.sh \
		test/support/ros/generate_messages.cmake \
		$(wildcard test/support/ros/*/msg/*.msg road_text_msgs/msg/*.msg)
	@scripts/create_venv.sh $(@D)
	test/support/ros/install.sh $(@D) $*
	$(@D)/bin/python $(PIP_INSTALL) --editable '.[test]'
	@touch $@

.venv-$(ROS_DISTRO)/ready: setup.py scripts/create_ros_venv.sh
	@scripts/create_ros_venv.sh $(@D)
	$(@D)/bin/python $(PIP_INSTALL) --editable '.[test]'
	@touch $@
