-- The highest bids of each ten seconds.
SELECT b.auction, b.bidder, b.price, b.date_time, b.extra
FROM bid b
JOIN (SELECT window_end, max(price) AS highest
      FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(date_time), INTERVAL '10' SECOND))
      GROUP BY window_start, window_end) m
  ON b.price = m.highest AND b.date_time BETWEEN m.window_end - INTERVAL '10' SECOND AND m.window_end
