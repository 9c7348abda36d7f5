/* engine/statements/options.h: reads the option lists of statements into an Object. */
#pragma once

#include "engine/ddl.h"

typedef struct OptionRule {
    const char *name;
    /* NULL for an option that is known but not supported. */
    bool (*apply)(Command *command, Object *object, const char *name, const OptionValue *value,
                  Error *err);
} OptionRule;

/* Fails on an option that is repeated or has no rule. `kind` is for messages: "Kafka source". */
MUST_USE bool options_apply(Command *command, Object *object, const OptionList *options,
                            const OptionRule *rules, size_t rule_count, const char *kind,
                            Error *err);

/* "`name` must be `expected`". Returns false. It never shows the value, which may be secret. */
bool option_invalid(const char *name, const char *expected, Error *err);

/* The index in `choices`, which ends with NULL, of a string or word in any case; or -1. */
int option_choice(const OptionValue *value, const char *const *choices);

/* A rule that stores a string that is not empty. */
MUST_USE bool option_store_string(Command *command, Object *object, const char *name,
                                  const OptionValue *value, Error *err);

/* A rule that stores an interval of zero or more as milliseconds, in place of any earlier value. */
MUST_USE bool option_store_duration(Command *command, Object *object, const char *name,
                                    const OptionValue *value, Error *err);

/* A rule that stores the name of a Kafka topic. */
MUST_USE bool option_store_topic(Command *command, Object *object, const char *name,
                                 const OptionValue *value, Error *err);

/* Reads true, false, on, off and the like; a bare option is true. */
MUST_USE bool option_bool(const char *name, const OptionValue *value, bool *out, Error *err);
bool option_integer(const OptionValue *value, int64_t *out); /* False if it is not one. */
void option_add_integer(Object *object, const char *name, int64_t value);

/* Rules that refer to a secret. The second takes a string too. */
MUST_USE bool option_store_secret(Command *command, Object *object, const char *name,
                                  const OptionValue *value, Error *err);
MUST_USE bool option_store_text(Command *command, Object *object, const char *name,
                                const OptionValue *value, Error *err);

/* A list's items, or the value as a list of one. */
const OptionValue *option_items(const OptionValue *value, size_t *count);
