CREATE CONNECTION kafka TO KAFKA (BROKER :'KAFKA_BROKER');

-- {"visitor": "ann", "page": "/pricing", "clicked_at": "2025-03-01T10:00:00Z"}
-- A phone that was offline may send its clicks up to an hour late.
CREATE SOURCE clicks (
    visitor text,
    page text,
    clicked_at timestamptz,
    WATERMARK FOR clicked_at AS clicked_at - INTERVAL '1 hour'
) FROM KAFKA CONNECTION kafka (TOPIC 'clicks') FORMAT JSON;
