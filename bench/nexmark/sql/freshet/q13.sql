-- Every bid, with a label from a fixed table of 10,000 rows.
SELECT b.auction, b.bidder, b.price, b.date_time, s.label
FROM bid b JOIN side_input FOR SYSTEM_TIME AS OF PROCTIME() s ON s.id = mod(b.auction, 10000)
