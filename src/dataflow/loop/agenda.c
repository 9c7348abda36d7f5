#include "dataflow/loop/agenda.h"

static size_t first_not_below(const Agenda *agenda, int64_t round) {
    size_t low = agenda->first, high = agenda->items.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (agenda->items.items[middle].round < round)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static AgendaItem *make_room(Agenda *agenda, size_t at) {
    if (at == agenda->first && at) return &agenda->items.items[--agenda->first];
    list_push(NULL, &agenda->items, (AgendaItem){0});
    AgendaItem *item = &agenda->items.items[at];
    memmove(item + 1, item, (agenda->items.len - 1 - at) * sizeof *item);
    return item;
}

static Builder *builder_for(Agenda *agenda, const Op *op, int64_t round) {
    size_t at = first_not_below(agenda, round);
    if (at < agenda->items.len && agenda->items.items[at].round == round)
        return agenda->items.items[at].entries;
    Builder *builder = agenda->spare;
    agenda->spare = NULL;
    if (!builder) {
        builder = mem_alloc(sizeof *builder);
        *builder = op_builder(op);
    }
    *make_room(agenda, at) = (AgendaItem){round, builder};
    return builder;
}

void agenda_add(Agenda *agenda, const Op *op, int64_t round, const Entry *entry) {
    builder_add(builder_for(agenda, op, round), entry, entry->weight);
}

int64_t agenda_next(const Agenda *agenda) {
    return agenda->first < agenda->items.len ? agenda->items.items[agenda->first].round : NO_ROUND;
}

static void free_builder(Builder *builder) {
    if (builder) builder_release(builder);
    free(builder);
}

RunList *agenda_take(Agenda *agenda, int64_t round) {
    assert(agenda_next(agenda) >= round);
    if (agenda_next(agenda) != round) return NULL;
    free_builder(agenda->spare);
    agenda->spare = agenda->items.items[agenda->first++].entries;
    if (agenda->first == agenda->items.len) agenda->first = agenda->items.len = 0;
    return builder_finish(agenda->spare);
}

void agenda_release(Agenda *agenda) {
    for (size_t i = agenda->first; i < agenda->items.len; i++)
        free_builder(agenda->items.items[i].entries);
    free_builder(agenda->spare);
    list_free(&agenda->items);
    *agenda = (Agenda){0};
}
