-- When a customer moves, all of their orders move to the new region.
CREATE MATERIALIZED VIEW revenue WITH (LATENCY BUDGET = '100 ms') AS
SELECT c.region, count(*) AS orders, sum(o.amount) AS total
FROM orders o JOIN customers c ON c.id = o.customer_id
GROUP BY c.region;

CREATE MATERIALIZED VIEW product_sales AS
SELECT product, sum(quantity) AS units, sum(amount) AS total, max(placed_at) AS last_sold_at
FROM orders
GROUP BY product;

CREATE MATERIALIZED VIEW top_customers AS
SELECT customer_id, sum(amount) AS spent
FROM orders
GROUP BY customer_id
ORDER BY spent DESC, customer_id
LIMIT 5;

-- A view on a view.
CREATE MATERIALIZED VIEW revenue_share AS
SELECT region, round(100 * total / (SELECT sum(total) FROM revenue), 1) AS percent
FROM revenue;

-- Each window leaves the view once its orders are five minutes old.
CREATE MATERIALIZED VIEW recent_sales AS
SELECT window_start, count(*) AS orders, sum(amount) AS total
FROM TUMBLE(orders, placed_at, INTERVAL '10 seconds')
WHERE placed_at > now() - INTERVAL '5 minutes'
GROUP BY window_start;

-- These only count their changes. A real shop would send them to Kafka or PostgreSQL.
CREATE SINK regional_report FROM revenue_share INTO DISCARD WITH (LATENCY BUDGET = '250 ms');
CREATE SINK stock_updates FROM product_sales INTO DISCARD;
