-- Each reading is judged once, by the limit in force when it arrives.
CREATE MATERIALIZED VIEW alerts AS
SELECT r.sensor, r.taken_at, r.celsius, l.max_celsius
FROM readings r JOIN limits FOR SYSTEM_TIME AS OF PROCTIME() l USING (sensor)
WHERE r.celsius > l.max_celsius;

-- One final row for each minute, once no more of its readings can come.
CREATE MATERIALIZED VIEW minutes AS
SELECT sensor, window_start AS minute, count(*) AS readings, avg(celsius), max(celsius)
FROM TUMBLE(readings, taken_at, INTERVAL '1 minute')
GROUP BY sensor, window_start
EMIT ON WINDOW CLOSE;

-- A three-minute moving average, which every reading updates at once.
CREATE MATERIALIZED VIEW trend AS
SELECT sensor, window_end AS until, avg(celsius)
FROM HOP(readings, taken_at, INTERVAL '1 minute', INTERVAL '3 minutes')
GROUP BY sensor, window_end;
