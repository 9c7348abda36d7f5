/* engine/core/inbox.h: what a source has handed to the ticker. */
#pragma once

#include "engine/core/relation.h"
#include "engine/core/tick.h"
#include "sources/source.h"

/* One source's share of the queue. Zeroed, but for `object`, is ready. */
typedef struct Inbox {
    const Object *object; /* Input is ignored once this is no longer the source's definition. */
    const Object *twin;   /* The tick thread's: the last version found to be that definition. */
    size_t bytes;
    uint64_t queued, done; /* Counts of parcels. */
    Buf position;          /* That of the last parcel that was logged and synced. */
    bool has_senders;      /* Clients hand it its parcels, and must not be kept waiting for room. */
    bool closed;
} Inbox;

/* True if `source`, which may be NULL, differs from the inbox's only in comments and access. */
bool inbox_is_for(const Inbox *inbox, const Object *source);
bool inbox_feeds(Inbox *inbox, const Relation *relation); /* On the tick thread. Accepts NULL. */
void inbox_release(Inbox *inbox);                         /* Once it is closed. */

/* A delivery, with its rows encoded for the log. It lives in the delivery's arena. */
typedef struct Parcel {
    Inbox *inbox;
    Delivery *delivery;
    LIST(Change) changes;
    size_t bytes;
    bool admitted; /* To a tick. */
} Parcel;

typedef LIST(Parcel *) ParcelList;

void parcel_settle(Parcel *parcel); /* Counts it as done. Needs the ticker's mutex. */
void parcel_release(Parcel *parcel);
