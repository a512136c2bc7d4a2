package kafka

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
)

// records holds the records of one run, in place. It implements connector.Records.
type records struct {
	inflate *inflater
	run     run
	spans   []span
	// inflated holds the decompressed spans.
	inflated []byte
	values   [][]byte
	first    int64 // the offset of values[0]
	touched  byte  // keeps the loads of prefetch from being optimised away
	// details is empty until something needs more than the values.
	details []detail
	keys    [][]byte
}

// A span is some records of a batch, back to back.
type span struct {
	batch batch
	body  []byte
	count int
}

// A detail is what a record has beside its key and value.
type detail struct {
	offset, millis int64
	epoch          int32
	logAppendTime  bool
	// headers is as on the wire, from the count on.
	headers []byte
}

// load finds the records of a run, and returns the offset after them.
func (r *records) load(run run, detailed bool) (next int64, err error) {
	if cap(r.inflated) > maxKeptBytes {
		r.inflated = nil
	}
	// Stale slices would keep old responses from being collected.
	clear(r.spans)
	r.run, r.spans, r.inflated = run, r.spans[:0], r.inflated[:0]
	if run.large != nil {
		err = r.addPart()
	} else {
		err = r.addBatches()
	}
	if err != nil {
		return 0, err
	}
	return r.run.next, r.parse(detailed)
}

func (r *records) addBatches() error {
	expansion := 0
	for b := batch(r.run.batches); len(b) > 0; b = b[b.size():] {
		body, err := r.inflate.body(b)
		if err != nil {
			return err
		}
		if r.addSpan(b, body, b.count()) {
			expansion = max(expansion, ceilDiv(len(body), b.size()))
			r.inflate.PutDecompressBytes(body)
		}
	}
	if expansion > 0 {
		r.run.partition.expansion.Store(int64(expansion))
	}
	return nil
}

func (r *records) addPart() error {
	l, part := r.run.large, r.run.part
	l.once.Do(func() { l.err = l.index(r.inflate) })
	if l.err != nil {
		return l.err
	}
	if part+1 < l.parts {
		r.run.next = min(max(l.firsts[part+1], r.run.from), r.run.next)
	}
	if r.addSpan(l.batch, l.body[l.starts[part]:l.starts[part+1]], min(l.step, l.batch.count()-part*l.step)) {
		r.run.partition.expansion.Store(int64(ceilDiv(len(l.body), len(l.batch))))
		if l.unread.Add(-1) == 0 {
			r.inflate.PutDecompressBytes(l.body)
		}
	}
	return nil
}

// addSpan adds records of a batch. It copies them if they were decompressed, and reports that.
func (r *records) addSpan(b batch, body []byte, count int) (copied bool) {
	if copied = b.codec() != kgo.CodecNone; copied {
		r.inflated = append(r.inflated, body...)
		body = r.inflated[len(r.inflated)-len(body):]
	}
	r.spans = append(r.spans, span{b, body, count})
	return copied
}

// parse lists the records of the spans that are in the run's range of offsets.
func (r *records) parse(detailed bool) error {
	before := len(r.values)
	clear(r.details)
	clear(r.keys)
	r.values, r.details, r.keys = r.values[:0], r.details[:0], r.keys[:0]
	for _, s := range r.spans {
		if r.touched += prefetch(s.body); !r.parseSpan(s, detailed) {
			return s.batch.corrupt()
		}
	}
	if len(r.values) < before {
		clear(r.values[len(r.values):before])
	}
	return nil
}

// prefetch loads each cache line in order. A walk from record to record would wait for each miss.
func prefetch(body []byte) (sum byte) {
	for i := 0; i < len(body); i += 64 {
		sum += body[i]
	}
	return sum
}

// parseSpan is the only code that runs for every record, so its common path makes no call.
func (r *records) parseSpan(s span, detailed bool) (ok bool) {
	body, values, at := s.body, r.values, 0
	from, next := r.run.from-s.batch.first(), r.run.next-s.batch.first()
	for range s.count {
		length, fields := varint(body, at)
		if length < 0 || length > int64(len(body)-fields) {
			return false
		}
		at = fields + int(length)
		record := body[:at]
		_, i := varint(record, fields+1) // the attributes and the timestamp
		offsetDelta, i := varint(record, i)
		keyLength, i := varint(record, i)
		valueLength, i := varint(record, i+int(min(max(keyLength, 0), length)))
		if max(valueLength, 0) >= int64(at-i) {
			return false
		}
		if offsetDelta < from || offsetDelta >= next {
			continue
		}
		var value []byte
		if valueLength >= 0 {
			value = record[i : i+int(valueLength) : i+int(valueLength)]
		}
		if len(values) == 0 {
			r.first = s.batch.first() + offsetDelta
		}
		if values = append(values, value); detailed {
			r.addDetail(s.batch, record[fields+1:])
		}
	}
	r.values = values
	return at == len(body)
}

// addDetail takes a record that parseSpan has checked, from its timestamp on.
func (r *records) addDetail(b batch, record []byte) {
	millisDelta, i := varint(record, 0)
	offsetDelta, i := varint(record, i)
	key, i := nullableBytes(record, i)
	_, i = nullableBytes(record, i)
	d := detail{b.first() + offsetDelta, b.int64(atFirstTimestamp) + millisDelta, b.int32(atLeaderEpoch), b.has(logAppendTimeBit), record[i:]}
	if d.logAppendTime {
		d.millis = b.int64(atMaxTimestamp)
	}
	r.details, r.keys = append(r.details, d), append(r.keys, key)
}

// varint returns the zigzag number at b[at:], and the place after it. If there is none, that place
// is past the end of b, so a run of reads needs only one check. Unlike binary.Varint, it is inlined.
func varint(b []byte, at int) (int64, int) {
	var bits uint64
	for shift := uint(0); uint(at) < uint(len(b)); shift += 7 {
		c := b[at]
		bits |= uint64(c&0x7f) << (shift & 63)
		if at++; c < 0x80 {
			return int64(bits>>1) ^ -int64(bits&1), at
		}
	}
	return 0, len(b) + 1
}

// nullableBytes is like varint, for bytes that follow their length.
func nullableBytes(b []byte, at int) ([]byte, int) {
	length, at := varint(b, at)
	if length < 0 {
		return nil, at
	}
	if length > int64(len(b)-at) {
		return nil, len(b) + 1
	}
	end := at + int(length)
	return b[at:end:end], end
}

func (r *records) detail(i int) *detail {
	if len(r.details) == 0 {
		_ = r.parse(true) // load has parsed the same bytes
	}
	return &r.details[i]
}

func (r *records) Len() int { return len(r.values) }

func (r *records) Offset(i int) int64 {
	if i == 0 { // is asked of every run
		return r.first
	}
	return r.detail(i).offset
}

func (r *records) Bytes(i int) (key, value []byte) {
	r.detail(i)
	return r.keys[i], r.values[i]
}

func (r *records) Where(i int) string {
	return fmt.Sprintf("%s offset %d", describeSplit(r.run.partition.split), r.Offset(i))
}
