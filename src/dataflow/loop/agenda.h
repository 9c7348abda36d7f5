/* dataflow/loop/agenda.h: entries that wait for the loop to reach their round. Zeroed is empty.
 * Adding a round is O(1) at either end, and O(rounds that wait) between. */
#pragma once

#include "dataflow/loop/loop.h"

typedef struct AgendaItem {
    int64_t round;
    Builder *entries;
} AgendaItem;

typedef struct Agenda {
    LIST(AgendaItem) items; /* Ascending from `first`; those before it are spent. */
    size_t first;
    Builder *spare;
} Agenda;

void agenda_add(Agenda *agenda, const Op *op, int64_t round, const Entry *entry); /* Copies it. */
int64_t agenda_next(const Agenda *agenda); /* The least round that waits, or NO_ROUND. */

/* No earlier round may be waiting. The caller owns the result. */
RunList *agenda_take(Agenda *agenda, int64_t round);
void agenda_release(Agenda *agenda);
