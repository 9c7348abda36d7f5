/* cli/shop.h: the demo's traffic: a made-up shop that writes to librdkafka's mock broker.
 * Its topics are those that sql-examples/shop reads. */
#pragma once

#include "base/error.h"

typedef struct Shop Shop;

/* Starts the broker on a free loopback port and registers the customers. */
MUST_USE Shop *shop_open(Error *err);
void shop_close(Shop *shop);

const char *shop_broker(const Shop *shop); /* HOST:PORT */

/* Places one order. Now and then a customer also moves to another region. */
void shop_trade(Shop *shop);
