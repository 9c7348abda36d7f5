/* Writers, each with a table and views of its own, and a model of what those must hold. */
#pragma once

#include "client.h"

enum { WRITERS = 2 };

void tables_create(void); /* Once. */
void tables_forget(void); /* For a new seed. */

bool tables_set_up(Client *client);
void tables_change(Client *client, int writer); /* One random transaction. */

/* Each checks what it reads against the model, which from then on counts on it. */
void tables_read(Client *client, int writer);
void tables_audit(Client *client); /* All of it, while nobody writes. It settles any doubt. */
