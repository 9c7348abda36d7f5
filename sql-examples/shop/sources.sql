-- {"id": 1, "customer_id": 17, "product": "kettle", "quantity": 2, "amount": 69.80,
--  "placed_at": 1700000000000}
CREATE SOURCE orders (
    id bigint,
    customer_id int,
    product text,
    quantity int,
    amount numeric(12,2),
    placed_at timestamptz
) FROM KAFKA CONNECTION kafka (TOPIC 'orders') FORMAT JSON;

-- The key is the id: 17. The latest value counts: {"region": "north"}
CREATE SOURCE customers (id int PRIMARY KEY, region text)
FROM KAFKA CONNECTION kafka (TOPIC 'customers') FORMAT JSON ENVELOPE UPSERT;
