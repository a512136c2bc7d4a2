package filesystem

import (
	"fmt"
	"maps"
	"slices"

	"github.com/frazil-dev/frazil/vec"
)

// stepRows is the most rows that are written between two looks at a file's size.
const stepRows = 1024

// A lane takes one worker's rows between two checkpoints. It has a few files open. The rows of
// other partitions wait in memory, so that input in no order still gives files of a useful size.
type lane struct {
	*sink
	number     int
	partitions map[string]*partition
	// open holds the partitions that have a file, the one that was written longest ago first.
	open         []*partition
	waitingBytes int
	finished     []move

	// These buffers serve one batch.
	touched          []*partition
	key, previousKey []byte
	folderName       []byte
	stored           vec.Batch
}

// A partition has an open file, or waiting rows, or neither.
type partition struct {
	// folder is relative to the table's, and is empty or ends in a slash.
	folder  string
	file    *partFile
	waiting *vec.Batch
	// rows are those of the batch in hand.
	rows []int32
}

func (l *lane) write(b *vec.Batch) error {
	l.stored = vec.Batch{Columns: l.partitioner.storedColumns(l.stored.Columns[:0], b), Len: b.Len}
	l.divide(b)
	for _, p := range l.touched {
		if p.file != nil || p.waiting == nil && len(l.open) < l.openLimit() {
			if err := l.writeRows(p, &l.stored, p.rows); err != nil {
				return err
			}
		} else {
			l.hold(p)
		}
		p.rows = p.rows[:0]
	}
	if l.waitingBytes > maxWaitingBytes/len(l.lanes) {
		return l.relieve()
	}
	return nil
}

func (l *lane) openLimit() int { return max(maxOpenFiles/len(l.lanes), minOpenFiles) }

// divide sets touched to the partitions that b has rows for.
func (l *lane) divide(b *vec.Batch) {
	l.touched = l.touched[:0]
	var p *partition
	for _, row := range b.Rows() {
		l.key, l.previousKey = l.partitioner.appendKey(l.previousKey[:0], b, int(row)), l.key
		if p == nil || string(l.key) != string(l.previousKey) {
			if p = l.partitions[string(l.key)]; p == nil {
				l.folderName = l.partitioner.appendFolder(l.folderName[:0], b, int(row))
				p = &partition{folder: string(l.folderName)}
				l.partitions[string(l.key)] = p
			}
		}
		if p.rows = append(p.rows, row); len(p.rows) == 1 {
			l.touched = append(l.touched, p)
		}
	}
}

func (l *lane) hold(p *partition) {
	if p.waiting == nil {
		p.waiting = vec.NewBatch(l.partitioner.stored)
	} else {
		l.waitingBytes -= p.waiting.Size()
	}
	p.waiting.AppendSelected(&vec.Batch{Columns: l.stored.Columns, Selection: p.rows})
	l.waitingBytes += p.waiting.Size()
}

// relieve writes the waiting rows of the largest partitions, until half of the room is free.
func (l *lane) relieve() error {
	for _, p := range l.byWaitingRows() {
		if l.waitingBytes <= maxWaitingBytes/len(l.lanes)/2 {
			break
		}
		if err := l.writeWaiting(p); err != nil {
			return err
		}
	}
	return nil
}

// byWaitingRows returns the partitions that have waiting rows, the one with most first.
func (l *lane) byWaitingRows() []*partition {
	held := slices.DeleteFunc(slices.Collect(maps.Values(l.partitions)), func(p *partition) bool { return p.waiting == nil })
	slices.SortFunc(held, func(a, b *partition) int { return b.waiting.Len - a.waiting.Len })
	return held
}

func (l *lane) writeWaiting(p *partition) error {
	rows := p.waiting
	p.waiting, l.waitingBytes = nil, l.waitingBytes-rows.Size()
	return l.writeRows(p, rows, rows.Rows())
}

func (l *lane) writeRows(p *partition, b *vec.Batch, rows []int32) error {
	for step := range slices.Chunk(rows, min(stepRows, int(l.fileSize>>10)+1)) {
		if err := l.makeCurrent(p); err != nil {
			return err
		}
		if err := p.file.Write(b, step); err != nil {
			return err
		}
		if p.file.Size() >= l.fileSize {
			if err := l.closeFile(len(l.open) - 1); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeCurrent makes p the last of the open partitions.
func (l *lane) makeCurrent(p *partition) (err error) {
	if i := slices.Index(l.open, p); i >= 0 {
		l.open = append(slices.Delete(l.open, i, i+1), p)
		return nil
	}
	if len(l.open) == l.openLimit() {
		if err := l.closeFile(0); err != nil {
			return err
		}
	}
	name := fmt.Sprintf("part-%s-task-%d-file-%d", l.run, l.number, l.files.Add(1)-1)
	file := &partFile{move: move{From: l.stagedName(name), To: p.folder + name}}
	if err := checkFolder(l.path, p.folder); err != nil {
		return err
	}
	if file.out, err = l.store.Create(l.ctx, l.locate(file.From)); err != nil {
		return err
	}
	p.file, l.open = file, append(l.open, p)
	file.FileWriter, err = l.createFile(file.out)
	return err
}

// closeFile makes the file of open partition i durable.
func (l *lane) closeFile(i int) error {
	p := l.open[i]
	if err := p.file.Close(); err != nil {
		return err
	}
	if err := p.file.out.Close(); err != nil {
		return err
	}
	l.finished, l.open, p.file = append(l.finished, p.file.move), slices.Delete(l.open, i, i+1), nil
	return nil
}

// finish puts every row in a durable file.
func (l *lane) finish() error {
	for _, p := range l.byWaitingRows() {
		if err := l.writeWaiting(p); err != nil {
			return err
		}
	}
	for len(l.open) > 0 {
		if err := l.closeFile(0); err != nil {
			return err
		}
	}
	return nil
}
