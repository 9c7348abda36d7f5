/* values/forms.h: the text and binary forms of each family of types, for the type table. */
#pragma once

#include "values/type.h"

extern const TypeForms bool_forms, int_forms, oid_forms, void_forms;
extern const TypeForms regtype_forms, object_name_forms;
extern const TypeForms float_forms, numeric_forms;
extern const TypeForms text_forms; /* Also varchar, name and unknown. */
extern const TypeForms bpchar_forms, char_forms, bytea_forms, uuid_forms;
extern const TypeForms date_forms, time_forms, timestamp_forms, timestamptz_forms, interval_forms;
extern const TypeForms json_forms, jsonb_forms, array_forms, vector_forms, record_forms;

static inline bool is_input_space(uint8_t c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/* A "char" is one byte, or none for zero. */
Bytes char_of_byte(uint8_t byte);

/* Without the white space that input may have at both ends. */
Bytes input_trim(Bytes text);

/* `word` is in lower case; `text` may be in any. */
bool input_is_word(Bytes text, const char *word);

/* Each fills `err` and returns false. */
bool input_syntax_error(TypeId type, Bytes text, Error *err);
bool input_binary_error(TypeId type, Error *err);
