CREATE TABLE source_kafka ( id STRING, event_time TIMESTAMP(3), data STRING, WATERMARK FOR event_time AS event_time - INTERVAL '5' SECOND ) WITH ( 'connector' = 'kafka', 'topic' = 'events', 'properties.bootstrap.servers' = 'broker:9092', 'format' = 'json' );
CREATE TABLE sink_iceberg ( id STRING, event_time TIMESTAMP(3), data STRING ) WITH ( 'connector' = 'iceberg', 'catalog-name' = 'my_catalog', 'catalog-type' = 'hadoop', 'warehouse' = 's3a://my-bucket/warehouse', 'format-version' = '2' );
INSERT INTO sink_iceberg SELECT * FROM source_kafka;
