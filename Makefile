# `make run` and `make test` get what is missing into .deps, without root.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PYTHON ?= python3

# Runs a command on the GPU, or where there is none, on the software driver.
ON_ADAPTER = $$($(BUILD)/wgk devices | grep -Eq '^0:.*\((discrete|integrated)\)' || echo scripts/env)

.PHONY: all run test test-native adapter lint clean

all:
	cmake -S . -B $(BUILD)
	cmake --build $(BUILD) --parallel $(JOBS)

run: all
	$(BUILD)/wgk test src/ops
	$(BUILD)/wgk bench src/ops --preset smoke

adapter: all
	test -z "$(ON_ADAPTER)" || $(PYTHON) scripts/lavapipe.py .deps

test: test-native

test-native: adapter
	cmake -S . -B $(BUILD) -DWGK_BUILD_TESTS=ON
	cmake --build $(BUILD) --parallel $(JOBS)
	$(ON_ADAPTER) ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

clean:
	rm -rf $(BUILD)

# Each adds its own prerequisites to `test` and `lint`.
-include python/python.mk web/web.mk
