# `make run` and `make test` get what is missing into .deps, without root.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PYTHON ?= python3
# More case files or folders for `make test`: run on every variant, and run once.
EXTRA_CASES ?=
EXTRA_BENCHES ?=
export EXTRA_CASES EXTRA_BENCHES
# The packages in .deps come without bytecode, and each import would compile them anew.
unexport PYTHONDONTWRITEBYTECODE

ifdef WGK_TIMES
SHELL = .ci/timed $(WGK_TIMES) $(or $@,make)
endif

SANITIZED = $(BUILD)-sanitized
# Instrumented code compiles as quickly with -Og as with -O0, and is half the size.
SANITIZED_FLAGS = -Og -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS
CONFIGURE = cmake -S . -DCMAKE_UNITY_BUILD=ON --log-level=WARNING
# Runs a command on the GPU, or where there is none, on the software driver.
ON_ADAPTER = $$($(BUILD)/wgk devices | grep -Eq '^0:.*\((discrete|integrated)\)' || echo scripts/env)
# Runs a command with the packages of scripts/NAME.txt.
with = env PYTHONPATH=$(CURDIR)/.deps/python/$(1) PATH="$(CURDIR)/.deps/python/$(1)/bin:$$PATH"
CTEST = ctest --parallel $(JOBS) --output-on-failure --no-tests=error --timeout 1500 --test-dir
PYTEST = $(call with,test) $(PYTHON) -m pytest -q -rs -c tests/command/pytest.ini tests/command
CPP_FILES = $$(git ls-files '*.cpp' '*.h')

.PHONY: all run adapter test-programs test test-library test-command test-smallest test-sanitized
.PHONY: lint lint-cpp lint-scripts format clean

all:
	$(CONFIGURE) -B $(BUILD)
	cmake --build $(BUILD) --parallel $(JOBS)

run: all
	$(BUILD)/wgk test src/ops/*/cases/*.test.json
	$(BUILD)/wgk bench src/ops --preset smoke

adapter: all
	test -z "$(ON_ADAPTER)" || $(PYTHON) scripts/lavapipe.py .deps

.deps/python/%: scripts/%.txt
	rm -rf $@
	$(PYTHON) scripts/fetch.py .deps $<

test: test-library test-command test-smallest test-sanitized

test-programs: all
	$(CONFIGURE) -B $(BUILD) -DWGK_BUILD_TESTS=ON $(PYTHON_OPTIONS)
	cmake --build $(BUILD) --parallel $(JOBS)

test-library: test-programs adapter
	$(ON_ADAPTER) $(CTEST) $(BUILD)

# Two halves that share few shaders, so that they can run side by side.
SMALLEST = default_limits or random_calls
test-command: PART = not ($(SMALLEST))
test-smallest: PART = $(SMALLEST)
test-command test-smallest: test-programs adapter .deps/python/test
	WGK_BUILD=$(BUILD) $(ON_ADAPTER) $(PYTEST) -k "$(PART)"

# Drivers stay loaded, so that a leak of theirs can be told from one of ours.
test-sanitized: export VK_LOADER_DISABLE_DYNAMIC_LIBRARY_UNLOADING = 1
test-sanitized: export LSAN_OPTIONS = suppressions=$(CURDIR)/tests/driver_leaks.txt:print_suppressions=0
# Up to GCC 13, that interceptor now and then misreads the thread-local storage of a loaded library,
# and the leak check then crashes.
test-sanitized: export ASAN_OPTIONS = intercept_tls_get_addr=0
test-sanitized: adapter .deps/python/test
	$(CONFIGURE) -B $(SANITIZED) -DWGK_BUILD_TESTS=ON -DWGK_SANITIZE=address,undefined \
	  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG="$(SANITIZED_FLAGS)"
	cmake --build $(SANITIZED) --parallel $(JOBS) --target wgk_cli wgk_tests
	$(ON_ADAPTER) $(CTEST) $(SANITIZED) --exclude-regex ^Slow
	WGK_BUILD=$(SANITIZED) $(ON_ADAPTER) $(PYTEST) -m "not release_only"

lint: lint-cpp lint-scripts

lint-cpp: test-programs .deps/python/lint
	$(call with,lint) clang-format --dry-run --Werror $(CPP_FILES)
	$(call with,lint) run-clang-tidy.py -quiet -j $(JOBS) -p $(BUILD) -config-file .clang-tidy \
	  -source-filter '(?!.*/\.deps/|.*/googletest/)'

lint-scripts: .deps/python/lint
	$(call with,lint) ruff format --check
	$(call with,lint) ruff check
	$(call with,lint) mypy scripts
	$(PYTHON) bench/peers/report.py --check

format: .deps/python/lint
	$(call with,lint) clang-format -i $(CPP_FILES)
	$(call with,lint) ruff format

clean:
	rm -rf $(BUILD) $(SANITIZED)

# Each adds its own prerequisites to `test` and `lint`.
-include python/python.mk web/web.mk
