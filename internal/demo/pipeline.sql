SET 'execution.checkpointing.interval' = '1 s';
CREATE DATABASE IF NOT EXISTS frazil_demo;
USE frazil_demo;
DROP TABLE IF EXISTS orders;

CREATE TABLE order_events (
  id BIGINT,
  ts TIMESTAMP(3),
  customer ROW<name STRING, city STRING>,
  quantity INT,
  price DECIMAL(8, 2),
  status STRING,
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'orders',
  'properties.bootstrap.servers' = 'BROKER',
  'format' = 'json'
);

CREATE TABLE orders (id BIGINT, ts TIMESTAMP(3), city STRING, total DECIMAL(12, 2), size STRING)
PARTITIONED BY (day(ts));

INSERT INTO orders
SELECT id, ts, customer.city, CAST(quantity * price AS DECIMAL(12, 2)),
       CASE WHEN quantity >= 8 THEN 'bulk' ELSE 'retail' END
FROM order_events
WHERE status <> 'cancelled';
