package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/frazil-dev/frazil/types"
)

// tailSize is how much of a file's end is read at first, in the hope that it holds the footer.
const tailSize = 64 << 10

// A File is a Parquet file whose footer has been read. Several Readers may use it at once.
type File struct {
	source  io.ReaderAt
	size    int64
	tail    []byte // the file's last bytes
	footer  format.FileMetaData
	root    *storedField
	columns int
}

// A storedField is a field as a file holds it, with every form of list made alike.
type storedField struct {
	name     string
	id       int
	kind     types.Kind // Row, Array or Map; Null for a primitive
	def, rep uint8      // the level at which it is not NULL, and the number of collections around it
	children []*storedField
	element  *format.SchemaElement
	column   int
}

// Open reads the footer of a file.
func Open(source io.ReaderAt, size int64) (f *File, err error) {
	defer recoverDamage(&err)
	const trailer = 4 + len(magic)
	if size < int64(len(magic)+trailer) {
		return nil, fmt.Errorf("not a Parquet file: it has only %d bytes", size)
	}
	f = &File{source: source, size: size}
	tail := make([]byte, min(size, tailSize))
	if err := f.readAt(tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	f.tail = tail
	switch string(tail[len(tail)-len(magic):]) {
	case magic:
	case "PARE":
		return nil, errEncrypted
	default:
		return nil, errors.New("not a Parquet file, or cut short: it does not end with PAR1")
	}
	length := int64(binary.LittleEndian.Uint32(tail[len(tail)-trailer:]))
	if length > size-int64(trailer) {
		return nil, errors.New("damaged Parquet file: the footer is longer than the file")
	}
	footer := make([]byte, length)
	if err := f.readAt(footer, size-int64(trailer)-length); err != nil {
		return nil, err
	}
	if err := thrift.NewDecoder(footerReader{new(thrift.CompactProtocol).NewReaderFromBytes(footer), len(footer)}).Decode(&f.footer); err != nil {
		return nil, fmt.Errorf("damaged Parquet footer: %w", err)
	}
	if f.footer.EncryptionAlgorithm.Value != nil {
		return nil, errEncrypted
	}
	elements := []format.SchemaElement(f.footer.Schema)
	f.root, err = f.parseField(&elements, 0, 0, 0)
	return f, err
}

// A footerReader refuses a list that cannot be there, before the decoder makes room for it.
type footerReader struct {
	thrift.BytesReader
	size int
}

func (r footerReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if err == nil && int(list.Size) > r.size-r.BytesRead() {
		err = io.ErrUnexpectedEOF
	}
	return list, err
}

var errEncrypted = errors.New("encrypted Parquet files are not supported")

// recoverDamage reports as an error the index out of range that a damaged file can cause, here or
// in the library's decoders.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("damaged Parquet file: %v", cause)
	}
}

func (f *File) readAt(dst []byte, offset int64) error {
	if start := f.size - int64(len(f.tail)); offset >= start && offset+int64(len(dst)) <= f.size {
		copy(dst, f.tail[offset-start:])
		return nil
	}
	if n, err := f.source.ReadAt(dst, offset); n < len(dst) {
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF // callers take io.EOF for the end of the rows
		}
		return fmt.Errorf("reading %d bytes at offset %d: %w", len(dst), offset, err)
	}
	return nil
}

// parseField takes a field and its descendants from the front of the list.
func (f *File) parseField(elements *[]format.SchemaElement, def, rep uint8, depth int) (*storedField, error) {
	if len(*elements) == 0 || depth > maxDepth {
		return nil, fmt.Errorf("the Parquet schema is cut short, or nested more than %d deep", maxDepth)
	}
	e := &(*elements)[0]
	*elements = (*elements)[1:]
	repeated := depth > 0 && e.RepetitionType.V == format.Repeated
	field := &storedField{name: e.Name, id: int(e.FieldID), element: e, rep: rep + oneIf(repeated),
		def: def + oneIf(depth > 0 && e.RepetitionType.V != format.Required)}
	if e.NumChildren.V == 0 && e.Type.Valid && depth > 0 {
		field.column = f.columns
		f.columns++
	} else {
		field.kind = types.Row
	}
	for range e.NumChildren.V {
		child, err := f.parseField(elements, field.def, field.rep, depth+1)
		if err != nil {
			return nil, err
		}
		field.children = append(field.children, child)
	}
	field.recogniseCollection()
	if repeated { // a list of required elements, unless the parent turns out to annotate it
		return &storedField{name: e.Name, id: field.id, kind: types.Array, def: def, rep: rep, children: []*storedField{field}}, nil
	}
	return field, nil
}

// recogniseCollection turns a group that is annotated as a list or map into one, following the
// format's rules for the layouts of older writers.
func (s *storedField) recogniseCollection() {
	if len(s.children) != 1 || s.children[0].element != nil {
		return
	}
	entry := s.children[0].children[0]
	switch logicalType(s.element).(type) {
	case *format.MapType:
		if entry.kind == types.Row && len(entry.children) == 2 {
			s.kind, s.children = types.Map, entry.children
		}
	case *format.ListType:
		s.kind, s.children = types.Array, []*storedField{entry}
		if entry.kind == types.Row && len(entry.children) == 1 && entry.children[0].element != nil &&
			entry.name != "array" && entry.name != s.name+"_tuple" {
			s.children = entry.children
		}
	}
}

// logicalType returns an element's annotation, which older files give only as a converted type.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	converted, ok := e.ConvertedType.Get()
	if e.LogicalType.Value != nil || !ok {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch converted {
	case deprecated.Map, deprecated.MapKeyValue:
		return &format.MapType{}
	case deprecated.List:
		return &format.ListType{}
	case deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros}
	case deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{}
	default:
		return nil
	}
}

// RowGroups returns the number of row groups.
func (f *File) RowGroups() int { return len(f.footer.RowGroups) }

// RowGroupRows returns the number of rows in a row group.
func (f *File) RowGroupRows(group int) int64 { return f.footer.RowGroups[group].NumRows }

// HasIDs reports whether the file's columns have field ids.
func (f *File) HasIDs() bool {
	return slices.ContainsFunc(f.root.children, func(s *storedField) bool { return s.id != 0 })
}

// AssignIDs gives each field the id for its path, or 0 for none. In a path, the parts of
// collections are called element, key and value. It must come before any Reader is made.
func (f *File) AssignIDs(id func(path []string) int) { f.root.assignIDs(nil, id) }

func (s *storedField) assignIDs(path []string, id func([]string) int) {
	for i, child := range s.children {
		name := child.name
		switch s.kind {
		case types.Array:
			name = "element"
		case types.Map:
			name = [...]string{"key", "value"}[i]
		default:
		}
		childPath := append(slices.Clip(path), name)
		child.id = id(childPath)
		child.assignIDs(childPath, id)
	}
}
