#include "engine/core/marks.h"

struct MarkSlot {
    ObjectId id;
    bool changed;
    Buf value;
};

static MarkSlot *find_slot(Marks *marks, ObjectId id) {
    for (size_t i = 0; i < marks->slots.len; i++)
        if (marks->slots.items[i].id == id) return &marks->slots.items[i];
    list_push(NULL, &marks->slots, (MarkSlot){id});
    return &marks->slots.items[marks->slots.len - 1];
}

static Buf *rewrite(Marks *marks, MarkSlot *slot) {
    slot->changed = marks->any_changed = true;
    slot->value.len = 0;
    return &slot->value;
}

void marks_set(Marks *marks, Mark mark) {
    mutex_lock(&marks->mutex);
    buf_add(rewrite(marks, find_slot(marks, mark.id)), mark.value);
    mutex_unlock(&marks->mutex);
}

Bytes marks_get(Marks *marks, ObjectId id, Arena *arena) {
    mutex_lock(&marks->mutex);
    Bytes value = arena_bytes(arena, buf_bytes(&find_slot(marks, id)->value));
    mutex_unlock(&marks->mutex);
    return value;
}

bool marks_update(Marks *marks, ObjectId id, MarkUpdate *update, void *context) {
    mutex_lock(&marks->mutex);
    MarkSlot *slot = find_slot(marks, id);
    bool changed = update(context, &slot->value);
    if (changed) slot->changed = marks->any_changed = true;
    mutex_unlock(&marks->mutex);
    return changed;
}

static Mark copy_slot(const MarkSlot *slot, Arena *arena) {
    return (Mark){slot->id, arena_bytes(arena, buf_bytes(&slot->value))};
}

void marks_take_changed(Marks *marks, Arena *arena, MarkList *out) {
    mutex_lock(&marks->mutex);
    for (size_t i = 0; marks->any_changed && i < marks->slots.len; i++) {
        MarkSlot *slot = &marks->slots.items[i];
        if (slot->changed) list_push(NULL, out, copy_slot(slot, arena));
        slot->changed = false;
    }
    marks->any_changed = false;
    mutex_unlock(&marks->mutex);
}

void marks_copy_all(Marks *marks, Arena *arena, MarkList *out) {
    mutex_lock(&marks->mutex);
    for (size_t i = 0; i < marks->slots.len; i++)
        list_push(NULL, out, copy_slot(&marks->slots.items[i], arena));
    mutex_unlock(&marks->mutex);
}

void marks_forget_dropped(Marks *marks, const Catalog *before, const Catalog *after) {
    mutex_lock(&marks->mutex);
    for (size_t i = marks->slots.len; i--;) {
        ObjectId id = marks->slots.items[i].id;
        if (catalog_get(after, id) || (before && !catalog_get(before, id))) continue;
        buf_free(&marks->slots.items[i].value);
        marks->slots.items[i] = marks->slots.items[--marks->slots.len];
    }
    mutex_unlock(&marks->mutex);
}

void marks_release(Marks *marks) {
    for (size_t i = 0; i < marks->slots.len; i++) buf_free(&marks->slots.items[i].value);
    list_free(&marks->slots);
}
