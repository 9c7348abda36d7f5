-- One of three shards. It sums up its share of the orders, and passes the sums on.
-- psql sets the variables: broker, shard (0, 1 or 2), orders and sums (two topics).
CREATE CONNECTION kafka TO KAFKA (BROKER :'broker');

-- {"product": "kettle", "amount": 69.80}
CREATE SOURCE orders (product text, amount numeric(12,2))
FROM KAFKA CONNECTION kafka (TOPIC :'orders', SHARD :shard OF 3) FORMAT JSON;

-- Averages cannot be merged, but sums and counts can.
CREATE VIEW sums AS
SELECT product, count(*) AS orders, count(amount) AS amounts, sum(amount) AS total,
       max(amount) AS largest
FROM orders
GROUP BY product;

CREATE SINK sums_out FROM sums
INTO KAFKA CONNECTION kafka (TOPIC :'sums') FORMAT JSON ENVELOPE CHANGES;
