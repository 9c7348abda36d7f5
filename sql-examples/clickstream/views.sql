-- A visit ends after 30 quiet minutes. A click that fills a gap merges two visits.
CREATE MATERIALIZED VIEW visits AS
SELECT visitor, window_start AS started_at, max(clicked_at) - window_start AS duration,
       array_agg(page ORDER BY clicked_at) AS path
FROM SESSION(clicks, clicked_at, INTERVAL '30 minutes', visitor)
GROUP BY visitor, window_start;

CREATE MATERIALIZED VIEW landing_pages AS
SELECT path[1] AS page, count(*) AS visits,
       count(*) FILTER (WHERE cardinality(path) = 1) AS bounces,
       count(*) FILTER (WHERE '/checkout' = ANY (path)) AS purchases
FROM visits
GROUP BY 1;
