-- Bids with the three folders of their address.
SELECT auction, bidder, price, channel,
       split_index(url, '/', 3) AS first_folder, split_index(url, '/', 4) AS second_folder,
       split_index(url, '/', 5) AS third_folder
FROM bid
