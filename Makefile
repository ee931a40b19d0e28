BUILD ?= build
CFLAGS ?= -O2 -g
LIBRARIES := lua5.4 openblas lapacke sleef readline
MAKEFLAGS += -j$(shell nproc)

# Fused multiply-adds are written out, so that the compiler cannot change a result's bits.
COMPILE = -std=c11 -D_GNU_SOURCE -Wall -Wextra -fPIC -fvisibility=hidden -ffp-contract=off \
          -fno-math-errno -Isrc -I$(BUILD) $(INCLUDES) $(CFLAGS)
INCLUDES := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
LDLIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lm

# A *.simd.c file is compiled once for each instruction set; see src/base/simd.h.
LEVELS := baseline $(if $(filter x86_64,$(shell uname -m)),avx2 avx512)
FLAGS_avx2 := -march=x86-64-v3
FLAGS_avx512 := -march=x86-64-v4

KERNELS := $(wildcard src/*/*.simd.c)
SOURCES := $(filter-out $(KERNELS),$(wildcard src/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) \
           $(foreach level,$(LEVELS),$(KERNELS:%.simd.c=$(BUILD)/%.$(level).o))
EMBEDDED := $(sort $(shell find lua scripts -name '*.lua'))

.PHONY: all test clean FORCE
all: $(BUILD)/ermine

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

$(BUILD)/src/host/embedded.o: export CCACHE_DISABLE = 1
$(BUILD)/src/host/embedded.o: $(BUILD)/embedded_files.h $(EMBEDDED)
$(BUILD)/embedded_files.h: FORCE
	@mkdir -p $(@D)
	@printf '%s\n' $(EMBEDDED) | awk '{ print "EM_FILE(" NR ", \"" $$0 "\")" }' > $@.new
	@cmp -s $@.new $@ || cp $@.new $@

test: $(BUILD)/ermine
	$(BUILD)/ermine tests/run.lua $(SPEC)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
