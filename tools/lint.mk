# `make lint` checks everything, and `make lint FILES="a.c b.lua"` only those files.
FILES ?= $(wildcard src/*/*.[ch]) $(wildcard scripts/*.lua scripts/*/*.lua tools/*.lua) \
         $(shell find lua tests -name '*.lua' -not -path 'tests/reference/*')
C_FILES = $(filter %.c %.h,$(FILES))
LUA_FILES = $(filter %.lua,$(FILES))
TYPED_FILES = $(filter lua/% scripts/%,$(LUA_FILES))
LUALS ?= lua-language-server

.PHONY: lint lint-all lint-format lint-layers lint-lua lint-types
lint:
	@tools/packages install $(LINT_PACKAGES)
	@$(MAKE) --keep-going --output-sync lint-all

lint-all: $(if $(TYPED_FILES),lint-types) $(if $(LUA_FILES),lint-lua) \
          $(if $(C_FILES),lint-format lint-layers) $(addprefix lint-c/,$(filter %.c,$(FILES)))

lint-format:
	@clang-format --dry-run -Werror $(C_FILES)

lint-layers:
	@tools/check-layers $(C_FILES)

lint-c/%: $(BUILD)/embedded_files.h
	@$(CC) $(COMPILE) -DEM_LEVEL=baseline -Werror -fsyntax-only $*
	@clang-tidy --quiet $* -- $(COMPILE) -DEM_LEVEL=baseline -fno-caret-diagnostics

lint-lua:
	@luacheck --quiet --no-color $(LUA_FILES)

# Types cross files, so the whole tree is checked and the report is cut down to the given files.
lint-types:
	@command -v $(LUALS) >/dev/null || \
	    { echo 'lua-language-server is not on PATH; see docs/development.md' >&2; exit 1; }
	@mkdir -p $(BUILD)/luals
	@$(LUALS) --check . --logpath $(abspath $(BUILD))/luals > $(BUILD)/luals/report || \
	    grep -q 'problems found' $(BUILD)/luals/report
	@! tr '\r' '\n' < $(BUILD)/luals/report | sed 's/\x1b\[[0-9;]*m//g' | grep -F $(TYPED_FILES:%=-e %:)
