-- How many bids each person makes in a session, which a pause of over ten seconds ends.
SELECT bidder, count(*) AS bids,
       session_start(date_time, INTERVAL '10' SECOND) AS window_start,
       session_end(date_time, INTERVAL '10' SECOND) AS window_end
FROM bid
GROUP BY bidder, SESSION(date_time, INTERVAL '10' SECOND)
