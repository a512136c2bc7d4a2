package filesystem

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/format/scalar"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

const (
	nullNameKey, defaultNullName = "partition.default-name", "__DEFAULT_PARTITION__"
	// escapedInFolders are the printable characters that Flink writes as %XX.
	escapedInFolders = "\"#%'*/:=?\\\x7f{}[]^"
	// A name on a local disk, and a whole key in S3, have at most these many bytes.
	maxNameSize, maxKeySize = 255, 1024
	// maxPartName is the room that a folder must leave for the name of a file.
	maxPartName = 80
)

// A partitioner says which folder a row belongs in, and which of its columns are left for the file.
type partitioner struct {
	row, stored types.Type
	// keys are the indexes of the partition columns, in the order of the folders.
	keys     []int
	nullName string
}

func newPartitioner(table connector.Table) (partitioner, error) {
	p := partitioner{
		row: table.Row, stored: withoutFields(table.Row, table.PartitionKeys),
		nullName: table.Options.String(nullNameKey, defaultNullName),
	}
	for _, name := range table.PartitionKeys {
		i := table.Row.FieldIndex(name)
		if i < 0 || table.Row.Fields[i].Type.Kind >= types.Array || table.Row.Fields[i].Type.IsBinary() {
			return p, fmt.Errorf("%s cannot name a folder; partition by physical columns that are neither nested nor bytes", types.QuoteName(name))
		}
		p.keys = append(p.keys, i)
	}
	if len(p.stored.Fields) == 0 {
		return p, errors.New("every column is a partition column, which leaves nothing to write in the files")
	}
	return p, nil
}

func (p *partitioner) storedColumns(dst []*vec.Vector, b *vec.Batch) []*vec.Vector {
	for i, column := range b.Columns {
		if !slices.Contains(p.keys, i) {
			dst = append(dst, column)
		}
	}
	return dst
}

// appendKey adds bytes that tell a row's partition from others, and cost less than its folder's name.
func (p *partitioner) appendKey(dst []byte, b *vec.Batch, row int) []byte {
	for _, key := range p.keys {
		var value []byte
		switch v := b.Columns[key]; {
		case v.IsNull(row):
		case v.Offsets != nil:
			value = v.Bytes(row)
		default:
			width := len(v.Data) / v.Len()
			value = v.Data[row*width:][:width]
		}
		dst = append(binary.AppendUvarint(dst, uint64(len(value))), value...)
	}
	return dst
}

// appendFolder adds a row's key=value folders, each with a slash after it.
func (p *partitioner) appendFolder(dst []byte, b *vec.Batch, row int) []byte {
	for _, key := range p.keys {
		var text []byte
		if v := b.Columns[key]; !v.IsNull(row) {
			text = partitionText(v, row)
		}
		if len(text) == 0 {
			text = []byte(p.nullName)
		}
		dst = append(appendEscaped(dst, []byte(p.row.Fields[key].Name)), '=')
		dst = append(appendEscaped(dst, text), '/')
	}
	return dst
}

// partitionText spells a value. Flink leaves zero seconds out of a timestamp, and has the digits of
// a fraction in threes.
func partitionText(v *vec.Vector, row int) []byte {
	text := scalar.Spelling{ISO: true, PlainDecimals: true}.Append(nil, v, row)
	if v.Type.Kind != types.Timestamp {
		return text
	}
	if _, fraction, ok := bytes.Cut(text, []byte(".")); ok {
		return append(text, "00"[:(3-len(fraction)%3)%3]...)
	}
	return bytes.TrimSuffix(text, []byte(":00"))
}

func appendEscaped(dst, text []byte) []byte {
	for _, c := range text {
		if c < ' ' || strings.IndexByte(escapedInFolders, c) >= 0 {
			dst = fmt.Appendf(dst, "%%%02X", c)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// checkFolder refuses a partition's folder that a commit could not move a file to, or that readers skip.
func checkFolder(root, folder string) error {
	for name := range strings.SplitSeq(folder, "/") {
		key, _, _ := strings.Cut(name, "=")
		switch local := storage.IsLocal(root); {
		case local && len(name) > maxNameSize, len(root)+len(folder)+maxPartName > maxKeySize:
			return fmt.Errorf("a partition's value is too long for a folder: a name has at most %d bytes, and a path %d", maxNameSize, maxKeySize)
		case name != "" && isHidden(name):
			return fmt.Errorf("the folders of partition column %s would be hidden; give it a name that starts with neither . nor _", types.QuoteName(unescape(key)))
		case !utf8.ValidString(name):
			return fmt.Errorf("a value of partition column %s is not valid UTF-8", types.QuoteName(unescape(key)))
		}
	}
	return nil
}
