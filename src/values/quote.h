/* values/quote.h: names and strings written as SQL, as quote_ident and quote_literal write them. */
#pragma once

#include "base/buf.h"

void quote_ident(Bytes name, Buf *out); /* In double quotes only if it needs them. */
void quote_literal(Bytes text, Buf *out);
