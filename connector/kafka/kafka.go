// Package kafka reads Apache Kafka topics, with the options of Flink's connector.
//
// franz-go keeps the connections, and this package sends its own Fetch requests, so that a record
// stays as bytes in its response until a worker decodes it. There are three stages:
//
//   - The fetcher has one request in flight for each broker. It checks each record batch, and drops
//     transaction markers and aborted batches.
//   - Claim cuts a response into runs by the batches' headers alone.
//   - Decode, in each worker, decompresses a run, finds its records and gives them to the formats.
//
// A broker's next request is sent when its last response starts to be claimed, which bounds memory.
package kafka

import "github.com/frazil-dev/frazil/connector"

// Connector is 'connector' = 'kafka'.
var Connector = connector.Connector{
	Name:      "kafka",
	Metadata:  metadataFields(),
	NewSource: newSource,
}
