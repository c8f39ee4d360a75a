# The npm package (web/dist) and the page (web/site). `make run` needs none of this.
WEB_BUILD = $(BUILD)/web
EMSCRIPTEN = $(CURDIR)/.deps/emscripten/lib/emscripten-4.0.9
# Vite needs Node 20.19 or 22.12, which is when this feature came. Emscripten brings a newer Node.
NODE_IS_NEW = $(shell node -p 'process.features.require_module || ""' 2>/dev/null)
IN_WEB = cd web && env $(if $(NODE_IS_NEW),,PATH="$(CURDIR)/.deps/emscripten/bin:$$PATH")
WEB_CPP = $(filter-out %/plans_by_rule.cpp %/plans_tuned.cpp %/has_tools.cpp,$(wildcard src/backends/web/*.cpp web/*/*.cpp))
WEB_TESTS_page = web/tests/page.test.js
WEB_TESTS_npm = $(filter-out $(WEB_TESTS_page),$(wildcard web/tests/*.test.js))

.PHONY: npm-package web-site web test-web test-page test-npm test-transformers lint-web

.deps/emscripten/ready:
	$(PYTHON) scripts/web_tools.py .deps emscripten
	touch $@

.deps/chromium/run:
	$(PYTHON) scripts/web_tools.py .deps chromium

web/node_modules web/tests/transformers/node_modules: %/node_modules: %/package-lock.json | .deps/emscripten/ready
	$(IN_WEB) npm ci --prefix $(CURDIR)/$* --ignore-scripts --no-audit --no-fund --loglevel=error
	touch $@

$(WEB_BUILD)/CMakeCache.txt: | .deps/emscripten/ready
	$(CONFIGURE) -B $(WEB_BUILD) \
	  --toolchain $(EMSCRIPTEN)/cmake/Modules/Platform/Emscripten.cmake

npm-package: $(WEB_BUILD)/CMakeCache.txt web/node_modules
	cmake --build $(WEB_BUILD) --parallel $(JOBS)
	$(IN_WEB) npm run --silent build
	cp -R LICENSE NOTICE $(WEB_BUILD)/licenses web/dist

web-site: npm-package
	$(IN_WEB) npx vite build page --logLevel warn

web: web-site
	$(IN_WEB) npx vite preview page

test: test-web
test-models: test-transformers
lint: lint-web

test-web: test-page test-npm

test-page test-npm: test-%: web-site adapter .deps/chromium/run
	adapter=$(ON_ADAPTER); $(IN_WEB) WGK_BUILD=$(abspath $(BUILD)) $${adapter:+../$$adapter} \
	  node --test --test-concurrency=1 $(WEB_TESTS_$*:web/%=%)

# Apart from the other tests, since Transformers.js brings 450 MB of ONNX Runtime.
test-transformers: npm-package adapter .deps/chromium/run web/tests/transformers/node_modules
	adapter=$(ON_ADAPTER); $(IN_WEB) $${adapter:+../$$adapter} node --test tests/transformers/*.test.js

# clang-tidy takes the C++ as one unit, which is many times faster.
lint-web: npm-package .deps/python/lint
	$(IN_WEB) npm run --silent lint
	$(IN_WEB) npx eslint --stdin --stdin-filename models.js < ../bench/peers/models.mjs
	$(call with,lint) clang-tidy --quiet web/binding/plans_*.cpp -- -std=c++20 \
	  --target=wasm32-unknown-emscripten --sysroot=$(EMSCRIPTEN)/cache/sysroot -fwasm-exceptions \
	  -isystem $(EMSCRIPTEN)/cache/sysroot/include/compat -isystem .deps/include -Iinclude -Isrc -Itools -Iweb \
	  $(addprefix -include ,$(WEB_CPP))
