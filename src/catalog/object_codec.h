/* catalog/object_codec.h: an object's stored form.
 * A version number is followed by fields, each a tag and a length-prefixed value; an absent field
 * is zero, and a list repeats its tag. A later release adds tags freely, since a reader skips those
 * that it does not know, and raises the version only if skipping one would be wrong. */
#pragma once

#include "catalog/catalog.h"

void object_encode(const Object *object, Buf *out);

/* NULL, with XX001, if the bytes are malformed; with 0A000 if a later release wrote them. */
MUST_USE Object *object_decode(Bytes bytes, Error *err);
