# The Python package and its tests. So that nothing compiles twice, the module is one of the test
# programs, and pip makes the rest of the package around it.
SITE = $(abspath $(BUILD))/site
PACKAGES = $(CURDIR)/.deps/python/package
WITH_PACKAGE = env PYTHONPATH=$(SITE):$(PACKAGES) WGK_BUILD=$(abspath $(BUILD))
HAS_PYTHON_HEADERS = $(PYTHON) -c 'import sysconfig as s; open(s.get_path("include") + "/Python.h")'
PYTHON_OPTIONS = -DWGK_BUILD_PYTHON=$$($(HAS_PYTHON_HEADERS) 2>/dev/null && echo ON || echo OFF) \
  -DPython_EXECUTABLE=$$(command -v $(PYTHON)) -Dnanobind_DIR=$(PACKAGES)/nanobind/cmake
TEST_PACKAGE = WGK_CHAT_PACKAGES=$(CURDIR)/.deps/python/chat WGK_TUNING=off $(ON_ADAPTER) \
  $(WITH_PACKAGE) $(PYTHON) -m pytest -q -rs

.PHONY: package test-python test-models test-published tested-models lint-python support-table functions

test: test-python
lint: lint-python
test-programs: .deps/python/package

package: test-programs
	@$(HAS_PYTHON_HEADERS) || { echo "wgk: install Python's headers (python3-dev)"; exit 1; }
	rm -rf $(SITE)
	$(WITH_PACKAGE) $(PYTHON) -m pip install --quiet --disable-pip-version-check --no-deps \
	  --no-build-isolation --config-settings wheel.cmake=false --target $(SITE) .
	cmake --install $(BUILD) --component python --prefix $(SITE)

# transformers needs an older tokenizers than the other tests have, so `wgk chat` gets its own.
test-python: package adapter .deps/python/chat
	$(TEST_PACKAGE) python/tests --ignore python/tests/published

test-models: test-published

test-published: package adapter .deps/python/chat .deps/exporters
	$(TEST_PACKAGE) python/tests/published $(MODEL_OPTIONS)

tested-models: MODEL_OPTIONS = --write-page
tested-models: test-published

.deps/exporters: scripts/exporters.yml
	rm -rf $@ .deps/exports
	micromamba create --yes --quiet --no-pyc --prefix $(CURDIR)/$@ --file $< || { rm -rf $@; exit 1; }

lint-python: package .deps/python/lint
	PYTHONPATH=$(PACKAGES):.deps/python/lint $(PYTHON) -m mypy $(SITE)/wgk python/write_functions.py tools/*.py \
	  examples/*.py bench/*.py bench/peers/*.py

support-table: package
	$(WITH_PACKAGE) $(PYTHON) python/tests/conformance.py > docs/support.md

functions: package .deps/python/lint
	$(WITH_PACKAGE) $(PYTHON) tools/write_cpp_functions.py > $(BUILD)/generated.h
	cp $(BUILD)/generated.h include/wgk/ops
	$(call with,lint) clang-format -i include/wgk/ops/generated.h
