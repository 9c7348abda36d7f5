BUILD ?= build
CFLAGS ?= -O2 -g
MAKEFLAGS += -j$(shell nproc)

LIBRARIES := lmdb sqlite3 rdkafka libpq libcrypto jansson libpcre2-8 libutf8proc gmp liblz4
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
            -Wno-unused-parameter -Wno-missing-field-initializers -Wno-format-truncation
COMPILE_FLAGS = -std=gnu11 -D_GNU_SOURCE -pthread -Isrc -I$(BUILD)/gen $(WARNINGS) \
                $(shell pkg-config --cflags $(LIBRARIES))
LINK_FLAGS = -pthread $(shell pkg-config --libs $(LIBRARIES)) -lm

SOURCES := $(wildcard src/*/*.c src/*/*/*.c)
GRAMMAR := $(BUILD)/gen/parser/grammar.c
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter src/cli/%,$(SOURCES)))
LIB_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out src/cli/%,$(SOURCES))) $(GRAMMAR:.c=.o)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))

.PHONY: all unit clean
.SECONDARY:

all: $(BUILD)/freshet

$(BUILD)/freshet: $(CLI_OBJECTS) $(BUILD)/libfreshet.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK_FLAGS)

$(BUILD)/libfreshet.a: $(LIB_OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | $(GRAMMAR)
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Without -c, a keyword whose action was compressed into a default would fall back to a name.
$(GRAMMAR): $(patsubst %,src/parser/grammar/%.y,tokens expression query statement definition)
	@mkdir -p $(@D)
	@cat $^ > $(@:.c=.y)
	lemon -c -q $(@:.c=.y) || { rm -f $@; exit 1; }

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c
	$(CC) $(COMPILE_FLAGS) $(CFLAGS) -Wno-missing-prototypes -Wno-unused-variable -MMD -MP -c -o $@ $<

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(BUILD)/tests/unit/main.o $(BUILD)/libfreshet.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell pkg-config --libs check) $(LINK_FLAGS)

unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)
