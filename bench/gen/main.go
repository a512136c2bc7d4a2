// Gen writes the benchmark's JSON records to a Kafka topic and to a file, one a line.
//
// The same flags always give the same records. When it is done, gen prints a JSON
// object with the count of rows and bytes and the columns in Flink SQL.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A summary describes the records that were written.
type summary struct {
	Rows    int64  `json:"rows"`
	Bytes   int64  `json:"bytes"`
	Columns string `json:"columns"`
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("gen: ", err)
	}
}

func run() error {
	name := flag.String("shape", "events", "narrow, events, wide or partitions")
	rows := flag.Int64("rows", 10_000_000, "stop after this many rows")
	size := flag.Int64("bytes", 3_000_000_000, "or after this many bytes")
	broker := flag.String("broker", "", "Kafka address; without one, only the file is written")
	topic := flag.String("topic", "", "an existing topic")
	path := flag.String("file", os.DevNull, "the file to write")
	flag.Parse()

	sh, ok := shapes[*name]
	if !ok {
		return fmt.Errorf("there is no shape %q", *name)
	}
	file, err := os.Create(*path)
	if err != nil {
		return err
	}
	lines := bufio.NewWriterSize(file, 1<<20)
	var out io.Writer = lines
	flush := func() error { return nil }
	if *broker != "" {
		producer, err := newTopicWriter(*broker, *topic)
		if err != nil {
			return err
		}
		out, flush = io.MultiWriter(lines, producer), producer.Close
	}
	done, err := generate(out, sh, *rows, *size)
	if err := errors.Join(err, flush(), lines.Flush(), file.Close()); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(done)
}

// generate calls out.Write once for each line, until either limit is reached.
func generate(out io.Writer, sh shape, rows, size int64) (summary, error) {
	done := summary{Columns: sh.columns}
	r := newRecord()
	for done.Rows < rows && done.Bytes < size {
		r.next()
		sh.write(r)
		n, err := out.Write(append(r.buf, '\n'))
		if err != nil {
			return done, err
		}
		done.Rows++
		done.Bytes += int64(n)
	}
	return done, nil
}

// A topicWriter produces each line as a record, uncompressed as Kafka's own producer does by default.
type topicWriter struct {
	client *kgo.Client
	result *kgo.FirstErrPromise
}

func newTopicWriter(broker, topic string) (*topicWriter, error) {
	client, err := kgo.NewClient(
		kgo.SeedBrokers(broker),
		kgo.DefaultProduceTopic(topic),
		kgo.RecordPartitioner(kgo.RoundRobinPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(256<<10),
		kgo.MaxBufferedRecords(50_000),
	)
	if err != nil {
		return nil, err
	}
	return &topicWriter{client, kgo.AbortingFirstErrPromise(client)}, nil
}

func (w *topicWriter) Write(line []byte) (int, error) {
	value := string(line[:len(line)-1])
	w.client.Produce(context.Background(), kgo.StringRecord(value), w.result.Promise())
	return len(line), nil
}

// Close waits until the broker has every record.
func (w *topicWriter) Close() error {
	defer w.client.Close()
	return errors.Join(w.client.Flush(context.Background()), w.result.Err())
}
