-- When a customer moves, all of their orders move to the new region.
CREATE MATERIALIZED VIEW revenue AS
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
