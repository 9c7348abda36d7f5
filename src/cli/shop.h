/* cli/shop.h: the demo's traffic: a made-up shop that writes to librdkafka's mock broker.
 * Its topics are those that sql-examples/shop reads. */
#pragma once

#include "base/error.h"

typedef struct Shop Shop;

/* Starts the broker on a free loopback port. */
MUST_USE Shop *shop_open(Error *err);
void shop_close(Shop *shop);

const char *shop_broker(const Shop *shop); /* HOST:PORT */

/* Places a few orders, more in a rush; the first call registers the customers. Now and then a
 * customer moves, or an order is malformed. */
void shop_trade(Shop *shop);
