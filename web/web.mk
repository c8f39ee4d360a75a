# The npm package and the page. `make run` needs none of this.
WEB_BUILD = $(BUILD)/web
EMSCRIPTEN = .deps/emscripten/lib/emscripten-4.0.9

.PHONY: node-command

$(EMSCRIPTEN):
	micromamba create --yes --quiet --override-channels --channel conda-forge \
	  --prefix $(abspath .deps/emscripten) emscripten=4.0.9

web/node_modules: web/package-lock.json
	cd web && npm ci --ignore-scripts --no-audit --no-fund && touch node_modules

$(WEB_BUILD)/CMakeCache.txt: | $(EMSCRIPTEN)
	cmake -S . -B $(WEB_BUILD) --toolchain $(abspath $(EMSCRIPTEN))/cmake/Modules/Platform/Emscripten.cmake

# Only web/dist/node/cli.js.
node-command: $(WEB_BUILD)/CMakeCache.txt web/node_modules
	cmake --build $(WEB_BUILD) --parallel $(JOBS) --target wgk_cli
	cd web && npx tsc
