-- Every bid, with a label from a fixed table of 10,000 rows.
-- The function reads a hash map, as a look-up join with a full cache would.
SELECT b.auction, b.bidder, b.price, b.date_time, s.label
FROM bid b, LATERAL TABLE(side_input(mod(b.auction, 10000))) AS s (label)
