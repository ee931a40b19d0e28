BUILD ?= build
CFLAGS ?= -O2 -g
LIBRARIES := lua5.4 openblas lapacke sleef readline sqlite3

# Debian packages
BUILD_PACKAGES := gcc libc6-dev pkgconf liblua5.4-dev libopenblas-dev liblapacke-dev libsleef-dev libcsv-dev \
                  libreadline-dev libsqlite3-dev libxxhash-dev lua5.4
MPI_PACKAGES := libopenmpi-dev openmpi-bin
RUN_PACKAGES := $(BUILD_PACKAGES) $(MPI_PACKAGES) gnuplot-nox
TEST_PACKAGES := $(RUN_PACKAGES) lua-busted lua-filesystem tmux
BENCH_PACKAGES := $(TEST_PACKAGES) lua-dkjson
LINT_PACKAGES := $(BUILD_PACKAGES) $(MPI_PACKAGES) clang-format clang-tidy lua-check

ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc) --no-print-directory
endif

# Fused multiply-adds are written out, so that the compiler cannot change a result's bits.
COMPILE = -std=c11 -D_GNU_SOURCE -Wall -Wextra -fPIC -fvisibility=hidden -ffp-contract=off \
          -fno-math-errno -Isrc -I$(BUILD) $(INCLUDES) $(CFLAGS)
INCLUDES := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
LDLIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lcsv -lm

# A *.simd.c file is compiled once for each instruction set; see src/base/simd.h.
LEVELS := baseline $(if $(filter x86_64,$(shell uname -m)),avx2 avx512)
FLAGS_avx2 := -march=x86-64-v3
FLAGS_avx512 := -march=x86-64-v4

KERNELS := $(wildcard src/*/*.simd.c)
SOURCES := $(filter-out $(KERNELS) %.mpi.c,$(wildcard src/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) \
           $(foreach level,$(LEVELS),$(KERNELS:%.simd.c=$(BUILD)/%.$(level).o))
LUAC ?= luac5.4
MODULES := $(patsubst %,$(BUILD)/%c,$(shell find lua -name '*.lua'))
EMBEDDED := $(sort $(MODULES) $(wildcard scripts/*.lua scripts/*/*.lua data/*.*))

.PHONY: all build-packages run test sanitize bench clean FORCE
all: $(BUILD)/ermine

$(OBJECTS) $(MODULES): | build-packages
build-packages:
	@tools/packages check $(BUILD_PACKAGES)

$(BUILD)/ermine: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) -MMD -MP -c $< -o $@

define KERNEL_RULE
$$(BUILD)/%.$(1).o: %.simd.c
	@mkdir -p $$(@D)
	$$(CC) $$(COMPILE) $$(FLAGS_$(1)) -DEM_LEVEL=$(1) -MMD -MP -c $$< -o $$@
endef
$(foreach level,$(LEVELS),$(eval $(call KERNEL_RULE,$(level))))

# Compiling the library at each start would take most of the start-up time.
$(BUILD)/lua/%.luac: lua/%.lua
	@mkdir -p $(@D)
	cd lua && $(LUAC) -o $(abspath $@) $*.lua

$(BUILD)/src/host/embedded.o: export CCACHE_DISABLE = 1
$(BUILD)/src/host/embedded.o: $(BUILD)/embedded_files.h $(EMBEDDED)
$(BUILD)/embedded_files.h: FORCE
	@mkdir -p $(@D)
	@printf '%s\n' $(EMBEDDED) | awk -v build='$(BUILD)/' \
	    '{ name = index($$0, build) == 1 ? substr($$0, length(build) + 1) : $$0; \
	       printf "EM_FILE(%d, \"%s\", \"%s\")\n", NR, name, $$0 }' > $@.new
	@cmp -s $@.new $@ || cp $@.new $@

# These build in a second make, which sees the libraries that the first step installed.
run:
	@tools/packages install $(RUN_PACKAGES)
	@$(MAKE) all
	$(BUILD)/ermine --out out scripts/sample_size.lua

test:
	@tools/packages install $(TEST_PACKAGES)
	@$(MAKE) all
	$(BUILD)/ermine tests/run.lua $(SPEC)

# A small quarantine and short stacks keep the many forks cheap.
sanitize:
	@ASAN_OPTIONS=quarantine_size_mb=16:malloc_context_size=4 $(MAKE) test BUILD=$(BUILD)/sanitize \
	    CFLAGS='-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all'

PYTHON ?= $(BUILD)/peers/bin/python
bench: $(filter $(BUILD)/peers/%,$(PYTHON))
	@tools/packages install $(BENCH_PACKAGES)
	@$(MAKE) all
	@$(BUILD)/ermine tests/bench/run.lua 'python=$(PYTHON)' 'only=$(ONLY)'

$(BUILD)/peers/bin/python: tests/bench/peers/requirements.txt
	tools/peer-environment $(BUILD)/peers $<

include tools/mpi.mk
include tools/fuzz.mk
include tools/install.mk
include tools/lint.mk

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
