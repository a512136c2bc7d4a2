-- Loads JSON files into an Iceberg table in the embedded catalog. From this folder:
--
--   frazil run pipeline.sql
--
-- Run it again and nothing is added. Put another file in orders/, and only its rows are.

CREATE TABLE order_files (
  id BIGINT,
  placed TIMESTAMP(3),
  customer ROW<name STRING, city STRING>,
  quantity INT,
  price DECIMAL(8, 2),
  status STRING
) WITH ('connector' = 'filesystem', 'path' = 'orders', 'format' = 'json');

-- A table with no connector is an Iceberg table.
CREATE TABLE orders (id BIGINT, placed TIMESTAMP(3), city STRING, total DECIMAL(12, 2))
PARTITIONED BY (day(placed));

INSERT INTO orders
SELECT id, placed, customer.city, CAST(quantity * price AS DECIMAL(12, 2))
FROM order_files
WHERE status <> 'cancelled';

SELECT * FROM orders ORDER BY id;

-- Order 5 has a quantity that is no number, so it was set aside.
SELECT reason FROM `orders$rejects`;
