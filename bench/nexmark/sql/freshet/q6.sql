-- Each seller's average winning price over their last ten auctions, in whole cents.
SELECT seller, trunc(avg(winning)) AS average
FROM (SELECT seller, winning, row_number() OVER (PARTITION BY seller ORDER BY expires DESC, id DESC) AS place
      FROM (SELECT a.id, a.seller, a.expires, max(b.price) AS winning
            FROM auction a JOIN bid b ON b.auction = a.id AND b.date_time BETWEEN a.date_time AND a.expires
            GROUP BY a.id, a.seller, a.expires) sales) ranked
WHERE place <= 10
GROUP BY seller
