package datafile

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/internal/storage"
)

const (
	// These keep well within the limits of file systems (255 bytes) and S3 keys (1,024).
	maxFolderName    = 128
	maxPartitionPath = 512
)

// A partition is where the rows of all workers with the same partition values meet.
type partition struct {
	values map[int]any
	// folder is below the data folder, and is empty or ends with a slash.
	folder string

	mu   sync.Mutex
	open *openFile
	err  error // keeps other workers from a file that has failed
	// holdsSlot says that it may keep a file open before it is sealed.
	holdsSlot bool
}

func newPartition(levels []level, serialized [][]byte) (*partition, error) {
	p := &partition{values: make(map[int]any, len(levels))}
	var folders []string
	for i, l := range levels {
		p.values[l.FieldID] = nil
		text := "null"
		if serialized[i] != nil {
			literal, err := iceberg.LiteralFromBytes(l.result, serialized[i])
			if err != nil {
				return nil, fmt.Errorf("partition field %s: %w", l.Name, err)
			}
			p.values[l.FieldID] = literal.Any()
			text = l.Transform.ToHumanStrType(l.result, literal.Any())
		}
		folders = append(folders, shorten(url.QueryEscape(l.Name)+"="+url.QueryEscape(text), maxFolderName))
	}
	if len(folders) > 0 {
		p.folder = shorten(strings.Join(folders, "/"), maxPartitionPath) + "/"
	}
	return p, nil
}

// shorten ends a long, escaped name with a hash in place of its tail.
func shorten(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	kept := name[:limit-17]
	if escape := strings.LastIndexByte(kept, '%'); escape >= len(kept)-2 {
		kept = kept[:escape]
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", kept, sum[:8])
}

// newLocation names a new file. The object storage layout spreads files over 20 random bits of prefix.
func (t *table) newLocation(p *partition) string {
	id := uuid.New()
	name := id.String() + ".parquet"
	if !t.objectStorage {
		return storage.Join(t.Folder, p.folder+name)
	}
	prefix := fmt.Sprintf("%04b/%04b/%04b/%08b", id[0]>>4, id[0]&15, id[1]>>4, id[2])
	if t.partitionedPaths {
		return storage.Join(t.Folder, prefix+"/"+p.folder+name)
	}
	return storage.Join(t.Folder, prefix+"-"+name)
}

// An openFile is a data file that is being written.
type openFile struct {
	*parquet.Writer
	location string
	object   storage.Writer
}

// addRowGroup lets write add a row group to the partition's file, and closes the file if that
// brings it as near to its target size as it will get.
func (e *epoch) addRowGroup(p *partition, write func(*parquet.Writer) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.err = e.addRowGroupLocked(p, write)
	}
	return p.err
}

func (e *epoch) addRowGroupLocked(p *partition, write func(*parquet.Writer) error) error {
	if p.open == nil {
		location := e.newLocation(p)
		object, err := e.Store.Create(e.ctx, location)
		if err != nil {
			return err
		}
		p.open = &openFile{Writer: e.layout.NewWriter(object), location: location, object: object}
	}
	before := p.open.Size()
	if err := write(p.open.Writer); err != nil {
		return err
	}
	if size := p.open.Size(); size+(size-before)/2 >= e.fileSize {
		return e.closeFile(p)
	}
	return nil
}

// closeFile makes the partition's open file durable, and describes it.
func (e *epoch) closeFile(p *partition) error {
	f := p.open
	if f == nil {
		return nil
	}
	summary, err := f.Close()
	if err == nil {
		err = f.object.Close()
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", f.location, err)
	}
	b, err := iceberg.NewDataFileBuilder(e.Spec, iceberg.EntryContentData, f.location, iceberg.ParquetFile,
		p.values, nil, nil, summary.Rows, summary.Size)
	if err != nil {
		return err
	}
	setMetrics(b, e.metrics, summary)
	p.open = nil
	e.mu.Lock()
	defer e.mu.Unlock()
	e.files = append(e.files, b.Build())
	return nil
}

// removeFiles does its best to leave nothing of an epoch in the table's folder. What it misses is
// an orphan, which no snapshot refers to.
func (e *epoch) removeFiles() {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	for _, p := range e.partitions {
		if p.open != nil {
			p.open.object.Abort()
		}
	}
	for _, f := range e.files {
		_ = e.Store.Delete(ctx, f.FilePath())
	}
}
