-- Fills, indexes, joins and groups a table in memory.
CREATE TABLE item(id INTEGER PRIMARY KEY, kind INTEGER, name TEXT);
WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 500000)
INSERT INTO item SELECT n, n * 7919 % 1000, printf('item %x', n * 2654435761 % 1000003) FROM counter;
CREATE INDEX item_name ON item(name);
SELECT count(*) FROM item AS a JOIN item AS b ON a.name = b.name WHERE a.kind < 500;
SELECT count(*) FROM (SELECT kind, max(name), avg(id) FROM item GROUP BY kind);
SELECT count(DISTINCT upper(substr(name, 3))) FROM item WHERE name LIKE '%a%';
