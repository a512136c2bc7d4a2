package parquet

import (
	"bufio"
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	magic = "PAR1"
	// createdBy has the form that Java readers must parse before they trust statistics.
	createdBy = "frazil version 1.0.0 (build go)"
)

var outputBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

// A Writer puts row groups of one Layout in a file. After an error it is of no more use.
type Writer struct {
	layout *Layout
	out    *bufio.Writer
	groups []RowGroup
	size   int64
}

// A Summary describes a finished file.
type Summary struct {
	Rows, Size int64
	// RowGroupOffsets ascend.
	RowGroupOffsets []int64
	// Columns has the statistics of each primitive field, by its id.
	Columns map[int]Stats
}

// NewWriter begins a file.
func (l *Layout) NewWriter(w io.Writer) *Writer {
	out := outputBuffers.Get().(*bufio.Writer)
	out.Reset(w)
	_, _ = out.WriteString(magic) // it fits the buffer
	return &Writer{layout: l, out: out, size: int64(len(magic))}
}

// Size returns the bytes written so far.
func (w *Writer) Size() int64 { return w.size }

// Write flushes an Encoder's row group, unless it is empty, into the file.
func (w *Writer) Write(e *Encoder) error {
	if e.Rows() == 0 {
		return nil
	}
	group, err := e.Flush(w.out)
	w.groups, w.size = append(w.groups, group), w.size+group.Size
	return err
}

// Copy adds a row group that was flushed elsewhere, given its pages.
func (w *Writer) Copy(group RowGroup, pages io.Reader) error {
	_, err := io.CopyN(w.out, pages, group.Size)
	w.groups, w.size = append(w.groups, group), w.size+group.Size
	return err
}

// Close writes the footer. It does not close the destination.
func (w *Writer) Close() (Summary, error) {
	footer, summary := w.describe()
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), footer)
	if err != nil {
		return Summary{}, err
	}
	encoded = append(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))), magic...)
	summary.Size = w.size + int64(len(encoded))
	if _, err = w.out.Write(encoded); err == nil {
		err = w.out.Flush()
	}
	w.out.Reset(nil)
	outputBuffers.Put(w.out)
	w.out = nil
	return summary, err
}

func (w *Writer) describe() (*format.FileMetaData, Summary) {
	l := w.layout
	footer := &format.FileMetaData{Version: 1, Schema: l.elements, CreatedBy: createdBy, RowGroups: []format.RowGroup{}}
	footer.ColumnOrders = slices.Repeat([]format.ColumnOrder{{Value: &format.TypeDefinedOrder{}}}, len(l.leaves))
	for _, key := range slices.Sorted(maps.Keys(l.options.Metadata)) {
		footer.KeyValueMetadata = append(footer.KeyValueMetadata, format.KeyValue{Key: key, Value: l.options.Metadata[key]})
	}
	summary := Summary{Columns: make(map[int]Stats, len(l.leaves))}
	totals, offset := make([]Stats, len(l.leaves)), int64(len(magic))
	for ordinal, g := range w.groups {
		summary.Rows, summary.RowGroupOffsets = summary.Rows+g.Rows, append(summary.RowGroupOffsets, offset)
		group := format.RowGroup{NumRows: g.Rows, FileOffset: offset, Ordinal: int16(ordinal)}
		group.Columns = make([]format.ColumnChunk, len(g.chunks))
		for i := range g.chunks {
			c := &g.chunks[i]
			group.Columns[i].MetaData = c.metadata(&l.leaves[i], l.codec, offset)
			group.TotalByteSize += c.uncompressed
			group.TotalCompressedSize += c.Size
			offset += c.Size
			l.leaves[i].merge(&totals[i], c.Stats)
		}
		for i := range g.chunks {
			m := &group.Columns[i].MetaData
			if size := g.chunks[i].filterSize; size > 0 {
				m.BloomFilterOffset, m.BloomFilterLength = offset, int32(size)
				offset += size
			}
			if l.options.NoBounds[l.leaves[i].ID] {
				m.Statistics.MinValue, m.Statistics.MaxValue = nil, nil
			}
		}
		footer.RowGroups = append(footer.RowGroups, group)
	}
	for i, stats := range totals {
		summary.Columns[l.leaves[i].ID] = stats
	}
	footer.NumRows = summary.Rows
	return footer, summary
}

func (c *chunk) metadata(l *leaf, codec format.CompressionCodec, offset int64) format.ColumnMetaData {
	m := format.ColumnMetaData{
		Type: l.physical, PathInSchema: l.path, Codec: codec, NumValues: c.Values,
		TotalUncompressedSize: c.uncompressed, TotalCompressedSize: c.Size,
		DataPageOffset: offset + c.dictionarySize, Statistics: l.footerStatistics(c.Stats),
		Encoding: append(make([]format.Encoding, 0, 4), format.RLE),
	}
	if c.dictionarySize > 0 {
		m.DictionaryPageOffset, m.Encoding = offset, append(m.Encoding, format.Plain)
		m.EncodingStats = append(m.EncodingStats, format.PageEncodingStats{PageType: format.DictionaryPage, Encoding: format.Plain, Count: 1})
	}
	for i, count := range c.pages {
		if encoding := format.Encoding(i); count > 0 {
			m.EncodingStats = append(m.EncodingStats, format.PageEncodingStats{PageType: format.DataPage, Encoding: encoding, Count: count})
			if !slices.Contains(m.Encoding, encoding) {
				m.Encoding = append(m.Encoding, encoding)
			}
		}
	}
	return m
}
