-- The merging server. It adds up the three shards' sums.
-- psql sets the variables: broker, and sums_0 to sums_2 (the shards' topics).
CREATE CONNECTION kafka TO KAFKA (BROKER :'broker');

CREATE SOURCE sums_0 (product text, orders bigint, amounts bigint, total numeric, largest numeric)
FROM KAFKA CONNECTION kafka (TOPIC :'sums_0') FORMAT JSON ENVELOPE CHANGES;

CREATE SOURCE sums_1 (product text, orders bigint, amounts bigint, total numeric, largest numeric)
FROM KAFKA CONNECTION kafka (TOPIC :'sums_1') FORMAT JSON ENVELOPE CHANGES;

CREATE SOURCE sums_2 (product text, orders bigint, amounts bigint, total numeric, largest numeric)
FROM KAFKA CONNECTION kafka (TOPIC :'sums_2') FORMAT JSON ENVELOPE CHANGES;

CREATE MATERIALIZED VIEW product_sales AS
SELECT product, sum(orders)::bigint AS orders, sum(total) AS total,
       round(sum(total) / nullif(sum(amounts), 0), 2) AS average, max(largest) AS largest
FROM (TABLE sums_0 UNION ALL TABLE sums_1 UNION ALL TABLE sums_2) AS sums
GROUP BY product;
