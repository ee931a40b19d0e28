# `make fuzz [SECONDS=60] [READERS=csv]` feeds each file reader with libFuzzer for so many seconds.
SECONDS ?= 60
# 0 picks a new seed for each run.
SEED ?= 0
READERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.lua)))
FUZZ_PACKAGES := $(BUILD_PACKAGES) clang libclang-rt-dev
FUZZ := $(BUILD)/fuzz
FUZZ_FLAGS := -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

# Only the parsers and their bindings are compiled again.
FUZZED := $(wildcard src/io/*.c) src/bind/csv.c src/bind/files.c src/base/context.c src/base/sparse.c
UNFUZZED := $(filter-out $(FUZZED:%.c=$(BUILD)/%.o) $(BUILD)/src/host/%,$(OBJECTS)) $(BUILD)/src/host/embedded.o
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ)/%.o,$(FUZZED) tests/fuzz/driver.c)

$(FUZZ_OBJECTS): $(FUZZ)/%.o: %.c
	@mkdir -p $(@D)
	clang $(COMPILE) $(FUZZ_FLAGS) -MMD -MP -c $< -o $@

$(FUZZ)/driver: $(FUZZ_OBJECTS) $(UNFUZZED)
	clang $(FUZZ_FLAGS) -o $@ $^ $(LDLIBS)

.PHONY: fuzz
fuzz:
	@tools/packages install $(FUZZ_PACKAGES)
	@$(MAKE) $(READERS:%=fuzz-%)

# The corpus grows from run to run. An input that fails is left beside it. Leaks are looked for
# only at the end, since the garbage that Lua has not yet collected would start a search after every input.
$(READERS:%=fuzz-%): fuzz-%: $(FUZZ)/driver
	@mkdir -p $(FUZZ)/$*
	@OPENBLAS_NUM_THREADS=1 FUZZ_TARGET=tests/fuzz/$*.lua $< $(FUZZ)/$* tests/fuzz/$* -max_total_time=$(SECONDS) \
	    -seed=$(SEED) -detect_leaks=0 -max_len=2048 -timeout=10 -artifact_prefix=$(FUZZ)/$*- >$(FUZZ)/$*.log 2>&1 || \
	    { tail -n 60 $(FUZZ)/$*.log; exit 1; }
	@echo "fuzz $*: $$(tail -n 1 $(FUZZ)/$*.log)"

-include $(FUZZ_OBJECTS:.o=.d)
