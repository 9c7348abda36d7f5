-- This file sorts before the sources that it reads.
CREATE MATERIALIZED VIEW per_minute AS
SELECT window_start, count(*) FROM TUMBLE(orders, at, INTERVAL '1 minute') GROUP BY 1
EMIT ON WINDOW CLOSE;

CREATE MATERIALIZED VIEW enriched AS
SELECT o.id, c.tier FROM orders o JOIN customers FOR SYSTEM_TIME AS OF PROCTIME() c ON c.id = o.customer;
