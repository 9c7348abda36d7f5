-- The bids in a few auctions.
SELECT auction, price FROM bid WHERE mod(auction, 123) = 0
