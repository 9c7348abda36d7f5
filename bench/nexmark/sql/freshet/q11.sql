-- How many bids each person makes in a session, which a pause of over ten seconds ends.
-- A pause of exactly one gap ends a session here and not in Flink. Times are whole milliseconds.
SELECT bidder, count(*) AS bids, window_start, window_end
FROM SESSION(bid, date_time, INTERVAL '10.001 seconds', bidder)
GROUP BY bidder, window_start, window_end
