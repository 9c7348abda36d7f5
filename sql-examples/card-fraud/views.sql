-- A payment leaves this view ten minutes after it was made, even if nothing else arrives.
CREATE VIEW recent_payments AS
SELECT account, count(*) AS payments, sum(amount) AS spent,
       array_agg(DISTINCT country ORDER BY country) AS countries
FROM payments
WHERE paid_at > now() - INTERVAL '10 minutes'
GROUP BY account;

CREATE VIEW last_logins AS
SELECT DISTINCT ON (account) account, country, logged_in_at
FROM logins
ORDER BY account, logged_in_at DESC;

CREATE MATERIALIZED VIEW activity AS
SELECT p.*, c.tier, l.country AS login_country, l.logged_in_at
FROM recent_payments p
LEFT JOIN customers c USING (account)
LEFT JOIN last_logins l USING (account);

-- For the service that approves payments: SELECT * FROM activity WHERE account = $1
CREATE INDEX activity_by_account ON activity (account);

CREATE MATERIALIZED VIEW alerts AS
SELECT account, reason
FROM activity, LATERAL (
    SELECT CASE
        WHEN payments > CASE tier WHEN 'gold' THEN 5 ELSE 2 END THEN 'too many payments'
        WHEN login_country <> ALL (countries) THEN 'far from last login'
    END AS reason
) verdict
WHERE reason IS NOT NULL;

-- An alert is a message, and its end is a tombstone.
CREATE SINK alerts_topic FROM alerts
INTO KAFKA CONNECTION kafka (TOPIC 'fraud-alerts') KEY (account) FORMAT JSON ENVELOPE UPSERT;
