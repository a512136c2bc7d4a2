// Recode sends the rows of JSON files to a Kafka topic in a binary format, one in each record.
//
// Usage: recode -format NAME -columns COLUMNS -options JSON -broker ADDRESS -topic TOPIC FILE...
package main

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/avro"
	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/internal/format/protobuf"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/sql"
)

var formats = []format.Format{avro.Format, avro.ConfluentFormat, protobuf.Format}

const batchSize = 20_000

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("recode: ", err)
	}
}

func run() error {
	name := flag.String("format", "avro", "avro, avro-confluent or protobuf")
	columns := flag.String("columns", "", "the columns, in Flink SQL")
	options := flag.String("options", "{}", "the format's options, as a JSON object")
	broker := flag.String("broker", "", "Kafka address")
	topic := flag.String("topic", "", "an existing topic")
	flag.Parse()

	r, err := newRecoder(*name, *columns, *options)
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(*broker), kgo.DefaultProduceTopic(*topic), kgo.MaxBufferedRecords(batchSize),
		kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return err
	}
	defer client.Close()
	for _, path := range flag.Args() {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		for lines := range slices.Chunk(slices.Collect(bytes.Lines(text)), batchSize) {
			records, err := r.recode(lines)
			if err == nil {
				err = client.ProduceSync(context.Background(), records...).FirstErr()
			}
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return nil
}

type recoder struct {
	decoder format.Decoder
	decoded *format.Decoded
	encoder format.Encoder
}

func newRecoder(name, columns, options string) (*recoder, error) {
	i := slices.IndexFunc(formats, func(f format.Format) bool { return f.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("there is no format %q", name)
	}
	var values map[string]string
	row, err := sql.ParseType(&diag.Source{Text: "ROW<" + columns + ">"})
	if err := errors.Join(err, stdjson.Unmarshal([]byte(options), &values)); err != nil {
		return nil, err
	}
	schema := format.Schema{Row: row, Read: row, Strict: true}
	decoders, decoderErr := json.Format.Decoders(option.NewSet(nil), schema)
	encoders, encoderErr := formats[i].Encoders(option.NewSet(values), schema)
	if err := errors.Join(decoderErr, encoderErr); err != nil {
		return nil, err
	}
	return &recoder{decoders(), format.NewDecoded(row), encoders()}, nil
}

func (r *recoder) recode(lines [][]byte) ([]*kgo.Record, error) {
	if r.decoder.Decode(lines, r.decoded); len(r.decoded.Bad) > 0 {
		return nil, r.decoded.Bad[0].Err
	}
	records := make([]*kgo.Record, r.decoded.Rows.Len)
	for row := range records {
		value, err := r.encoder.Append(make([]byte, 0, len(lines[0])), r.decoded.Rows, row)
		if err != nil {
			return nil, err
		}
		records[row] = kgo.SliceRecord(value)
	}
	return records, nil
}
