-- Streams the topic `clicks` into an Iceberg table on S3, until Ctrl-C. From this folder:
--
--   export BROKER=localhost:9092 WAREHOUSE=s3://my-bucket/warehouse
--   kafka-console-producer.sh --bootstrap-server $BROKER --topic clicks < clicks.json
--   frazil run pipeline.sql
--
-- Credentials come from the usual AWS variables and files. For another S3 server, add
-- --set s3.endpoint=URL --set s3.path-style-access=true.

SET 'pipeline.name' = 'clicks';
SET 'execution.checkpointing.interval' = '30 s';
-- With its checkpoints on S3 too, the pipeline can go on from another machine.
SET 'execution.checkpointing.dir' = '${WAREHOUSE}-checkpoints';

CREATE CATALOG lake WITH ('type' = 'iceberg', 'catalog-type' = 'hadoop', 'warehouse' = '${WAREHOUSE}');
CREATE DATABASE IF NOT EXISTS lake.web;
CREATE TABLE IF NOT EXISTS lake.web.clicks (visitor STRING, path STRING, clicked TIMESTAMP_LTZ(3))
PARTITIONED BY (day(clicked));

CREATE TEMPORARY TABLE click_events (visitor STRING, url STRING, clicked TIMESTAMP_LTZ(3)) WITH (
  'connector' = 'kafka',
  'topic' = 'clicks',
  'properties.bootstrap.servers' = '${BROKER}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

INSERT INTO lake.web.clicks SELECT visitor, PARSE_URL(url, 'PATH'), clicked FROM click_events;
