-- Bids in a range of prices, with the time of day and a count of one letter.
SELECT auction, bidder, 0.908 * price AS euros,
       CASE WHEN extract(hour FROM date_time) BETWEEN 8 AND 18 THEN 'dayTime'
            WHEN extract(hour FROM date_time) NOT BETWEEN 7 AND 19 THEN 'nightTime'
            ELSE 'otherTime' END AS time_of_day,
       date_time, extra, length(extra) - length(replace(extra, 'c', '')) AS letters
FROM bid
WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000
