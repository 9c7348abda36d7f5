-- What every client finds in the database, whether it is Freshet or PostgreSQL.
CREATE TABLE customers (
    id int PRIMARY KEY,
    name text NOT NULL UNIQUE,
    region varchar(10) DEFAULT 'north'
);
CREATE TABLE orders (
    id bigint PRIMARY KEY,
    customer_id int NOT NULL,
    amount numeric(12,2) CHECK (amount >= 0),
    placed_at timestamptz
);
CREATE INDEX orders_by_customer ON orders (customer_id, placed_at);

INSERT INTO customers VALUES (1, 'Ada', 'north'), (2, 'Björn', 'south'), (3, 'Chen', NULL);
INSERT INTO orders VALUES
    (1, 1, 10.50, '2024-01-15 12:00:00+00'),
    (2, 1, 20.00, '2024-07-15 12:00:00.25+00'),
    (3, 2, 5.25, NULL);

CREATE VIEW big_orders AS SELECT id, amount FROM orders WHERE amount > 10;
CREATE MATERIALIZED VIEW revenue AS
SELECT c.region, count(*) AS orders, sum(o.amount) AS total
FROM orders o JOIN customers c ON c.id = o.customer_id
GROUP BY c.region;

CREATE TABLE notes (id serial PRIMARY KEY, body text);

-- A column of each type that drivers convert.
CREATE TABLE samples (
    flag bool, small int2, medium int4, large int8, single float4, wide float8, exact numeric(20,4),
    words text, padded char(4), bytes bytea, day date, clock time, local timestamp,
    instant timestamptz, span interval, token uuid, document jsonb, numbers int4[], labels text[]
);
