/* Three sources, and a model of each: two webhooks, whose batches are acknowledged, and a counter,
 * which resumes from its logged position as a Kafka source does. */
#pragma once

#include "client.h"

void sources_create(void); /* Once. */
void sources_forget(void); /* For a new seed. */

bool sources_set_up(Client *client);
void sources_post(Client *client); /* One batch. Only one client may. */

/* Checks them against the model, which from then on counts on what was read. After a recovery, a
 * batch that is not there must stay away. */
void sources_read(Client *client, bool has_recovered);
