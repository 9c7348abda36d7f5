CREATE CONNECTION kafka TO KAFKA (BROKER :'KAFKA_BROKER');

-- The schema gives the columns. Readings may come up to 10 seconds out of order.
-- With a registry, write FORMAT AVRO USING CONFLUENT SCHEMA REGISTRY CONNECTION instead.
CREATE SOURCE readings (WATERMARK FOR taken_at AS taken_at - INTERVAL '10 seconds')
FROM KAFKA CONNECTION kafka (TOPIC 'readings')
FORMAT AVRO USING SCHEMA '{
    "type": "record", "name": "Reading", "fields": [
        {"name": "sensor", "type": "string"},
        {"name": "celsius", "type": "double"},
        {"name": "taken_at", "type": {"type": "long", "logicalType": "timestamp-millis"}}
    ]}'
WITH (RETAIN ROWS FOR '7 days');

-- Operators keep this with INSERT and UPDATE.
CREATE TABLE limits (sensor text PRIMARY KEY, max_celsius float8 NOT NULL);
