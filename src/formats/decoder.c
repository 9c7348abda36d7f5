#include "formats/decoder.h"

const Format *format_find(const char *name) {
    static const Format *const formats[] = {&json_format, &text_format, &bytes_format};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (!strcmp(formats[i]->name, name)) return formats[i];
    return NULL;
}
