-- The auctions with the most bids in ten seconds, every two seconds.
WITH counts AS (
  SELECT auction, window_start, window_end, count(*) AS bids
  FROM TABLE(HOP(TABLE bid, DESCRIPTOR(date_time), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
  GROUP BY auction, window_start, window_end)
SELECT c.auction, c.bids, c.window_end
FROM counts c
JOIN (SELECT window_start, window_end, max(bids) AS most FROM counts GROUP BY window_start, window_end) m
  ON m.window_start = c.window_start AND m.window_end = c.window_end AND c.bids >= m.most
