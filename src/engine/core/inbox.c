#include "engine/core/inbox.h"

/* The name counts, because dead letters carry it. */
bool inbox_is_for(const Inbox *inbox, const Object *source) {
    return source && !strcmp(source->name, inbox->object->name) &&
           object_same_definition(source, inbox->object);
}

void inbox_release(Inbox *inbox) {
    object_release(inbox->object);
    object_release(inbox->twin);
    buf_free(&inbox->position);
}

bool inbox_feeds(Inbox *inbox, const Relation *relation) {
    if (!relation || relation->suspension) return false;
    if (relation->object == inbox->twin) return true;
    if (!inbox_is_for(inbox, relation->object)) return false;
    object_release(inbox->twin);
    inbox->twin = object_retain(relation->object);
    return true;
}

void parcel_settle(Parcel *parcel) {
    parcel->inbox->bytes -= parcel->bytes;
    parcel->inbox->done++;
    if (!parcel->admitted) return;
    parcel->inbox->position.len = 0;
    buf_append(&parcel->inbox->position, parcel->delivery->position.ptr,
               parcel->delivery->position.len);
}

void parcel_release(Parcel *parcel) { parcel->delivery->release(parcel->delivery); }
