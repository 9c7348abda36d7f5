CREATE CONNECTION kafka TO KAFKA (BROKER :'KAFKA_BROKER');

-- {"account": 7, "amount": 12.50, "country": "SE", "paid_at": "2031-03-01T10:00:00Z"}
CREATE SOURCE payments (account int, amount numeric(12,2), country text, paid_at timestamptz)
FROM KAFKA CONNECTION kafka (TOPIC 'payments') FORMAT JSON;

-- {"account": 7, "country": "SE", "logged_in_at": "2031-03-01T09:00:00Z"}
CREATE SOURCE logins (account int, country text, logged_in_at timestamptz NOT NULL)
FROM KAFKA CONNECTION kafka (TOPIC 'logins') FORMAT JSON;

-- The key is the account: 7. The latest value counts: {"tier": "gold"}
CREATE SOURCE customers (account int PRIMARY KEY, tier text)
FROM KAFKA CONNECTION kafka (TOPIC 'customers') FORMAT JSON ENVELOPE UPSERT;
