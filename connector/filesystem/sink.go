package filesystem

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/vec"
)

const (
	// maxOpenFiles is shared among the lanes, each of which has at least minOpenFiles.
	maxOpenFiles, minOpenFiles = 16, 2
	// maxWaitingBytes is shared among the lanes, for the rows of partitions that have no open file.
	maxWaitingBytes = 128 << 20
)

// A sink writes part files under hidden names. Its ledger shows them.
type sink struct {
	*ledger
	partitioner partitioner
	createFile  format.CreateFile
	fileSize    int64
	// successName is that of the marker in each folder that a commit adds to, or empty for none.
	successName string
	ordered     bool

	ctx context.Context
	// run and files make the names of part files unique.
	run   string
	files atomic.Int64
	lanes []*lane

	// unprepared holds what was sealed, until its Prepare begins.
	mu         sync.Mutex
	unprepared []*lane
}

func newSink(env connector.Env, table connector.Table) (connector.Sink, error) {
	const sizeKey = "sink.rolling-policy.file-size"
	options := table.Options
	options.Accept(sourceOptions...)
	options.Accept(sinkOptions...)
	s := &sink{
		ledger:      newLedger(env, options.Required("path")),
		fileSize:    options.Size(sizeKey, 128<<20),
		successName: readCommitPolicy(options),
		ordered:     options.Int("sink.parallelism", 0) == 1,
		run:         uuid.NewString(),
	}
	if s.fileSize <= 0 {
		options.Fail(sizeKey, "must be more than zero")
	} else if s.fileSize > storage.MaxMoveSize-1<<30 && !storage.IsLocal(s.path) {
		options.Fail(sizeKey, "can be at most 4 GiB in S3")
	}
	if options.Bool("auto-compaction", false) {
		options.Fail("auto-compaction", "is not supported; for fewer and larger files, raise 'execution.checkpointing.interval'")
	}
	if s.lanes = make([]*lane, max(env.Workers, 1)); s.ordered {
		s.lanes = s.lanes[:1]
	}
	found, formatOptions, err := env.Format(options, "format")
	if err != nil {
		return nil, err
	}
	if _, err := storage.Absolute(s.path); err != nil {
		options.Fail("path", "cannot be written to: %v", err)
	}
	if s.partitioner, err = newPartitioner(table); err != nil {
		return nil, err
	}
	if s.createFile, err = fileCreator(found, formatOptions, fileSchema(env, table, s.partitioner.stored)); err != nil {
		return nil, err
	}
	return s, options.Err()
}

// readCommitPolicy returns the name of the success file, or nothing if there is none.
func readCommitPolicy(options connector.Options) (successName string) {
	const prefix = "sink.partition-commit."
	options = options.Under(prefix)
	for kind := range strings.SplitSeq(options.String("policy.kind", ""), ",") {
		switch kind = strings.ToLower(strings.TrimSpace(kind)); kind {
		case "":
		case "success-file":
			successName = options.String("success-file.name", "_SUCCESS")
			if path.Base(successName) != successName || strings.Trim(successName, "./") == "" {
				options.Fail("success-file.name", "must be the name of a file, with no folder")
			}
		default:
			options.Fail("policy.kind", "names the policy '%s', which is not supported; the only one is 'success-file'", kind)
		}
	}
	if successName == "" {
		return "" // as in Flink, the trigger then has no effect
	}
	if options.Choice("trigger", "process-time", "process-time", "partition-time") != "process-time" {
		options.Fail("trigger", "is 'partition-time', which is not supported; the success file is written at each commit to a partition")
	}
	if options.Duration("delay", 0) != 0 {
		options.Fail("delay", "is not supported; the success file is written at each commit to a partition")
	}
	return successName
}

func (s *sink) Open(ctx context.Context) error {
	s.ctx = ctx
	s.renewLanes()
	if _, err := s.store.Stat(ctx, s.path); err == nil {
		return fmt.Errorf("the path '%s' is a file, but a sink writes into a folder", s.path)
	}
	return s.takeOver(ctx)
}

func (s *sink) renewLanes() {
	for i := range s.lanes {
		s.lanes[i] = &lane{sink: s, number: i, partitions: map[string]*partition{}}
	}
}

func (s *sink) Ordered() bool { return s.ordered }

func (s *sink) Write(worker int, b *vec.Batch) error {
	if len(b.Kinds) > 0 && slices.ContainsFunc(b.Rows(), func(row int32) bool { return b.Kind(row) != vec.Insert }) {
		return errors.New("files can only be appended to, but the query updates or deletes rows")
	}
	return s.lanes[worker%len(s.lanes)].write(b)
}

func (s *sink) Seal() connector.Prepare {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unprepared = slices.Clone(s.lanes)
	s.renewLanes()
	return s.prepare
}

func (s *sink) takeUnprepared() (lanes []*lane) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lanes, s.unprepared = s.unprepared, nil
	return lanes
}

func (s *sink) prepare(ctx context.Context) (_ []byte, err error) {
	lanes := s.takeUnprepared()
	defer func() {
		if err != nil {
			s.discard(lanes)
		}
	}()
	errs := make([]error, len(lanes))
	var finishing sync.WaitGroup
	for i, l := range lanes {
		finishing.Go(func() { errs[i] = l.finish() })
	}
	finishing.Wait()
	var staged pending
	folders := map[string]bool{}
	for _, l := range lanes {
		staged.Files = append(staged.Files, l.finished...)
		for _, file := range l.finished {
			folder, _ := path.Split(file.To)
			folders[folder] = true
		}
	}
	if err := errors.Join(errs...); err != nil || len(staged.Files) == 0 {
		return nil, err
	}
	if s.successName != "" {
		for _, folder := range slices.Sorted(maps.Keys(folders)) {
			marker := move{From: s.stagedName(fmt.Sprintf("success-%s-%d", s.run, s.files.Add(1))), To: folder + s.successName}
			if err := s.store.Put(ctx, s.locate(marker.From), nil); err != nil {
				return nil, err
			}
			staged.Markers = append(staged.Markers, marker)
		}
	}
	return json.Marshal(staged)
}

func (s *sink) Close() error {
	s.discard(append(s.takeUnprepared(), s.lanes...))
	return nil
}

// discard removes the files of some lanes, which no checkpoint may name.
func (s *sink) discard(lanes []*lane) {
	var names []string
	for _, l := range lanes {
		if l == nil {
			continue
		}
		for _, p := range l.open {
			p.file.out.Abort()
		}
		for _, file := range l.finished {
			names = append(names, file.From)
		}
		l.open, l.finished = nil, nil
	}
	if len(names) > 0 {
		s.remove(context.WithoutCancel(s.ctx), names)
	}
}
