package kafka

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/frazil-dev/frazil/connector"
)

// A source reads the topics of one table.
type source struct {
	env    connector.Env
	scan   scanOptions
	client clientOptions
	layout *layout

	connecting sync.Mutex
	cluster    *cluster // set by connect
	fetcher    *fetcher // set by Open
	claims     *claims  // set by Open
}

var _ connector.Acknowledger = (*source)(nil)

func newSource(env connector.Env, table connector.Table, read connector.Projection) (connector.Source, error) {
	env.Log = cmp.Or(env.Log, slog.New(slog.DiscardHandler)).With("table", table.Name)
	s := &source{
		env:    env,
		scan:   readScanOptions(table.Options),
		client: readClientOptions(table.Options.Under("properties."), env.Log),
	}
	var err error
	s.layout, err = newLayout(env, table, read)
	if err := cmp.Or(table.Options.Err(), err); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *source) Subject() string {
	if s.scan.pattern != nil {
		return "kafka topic-pattern " + s.scan.patternText
	}
	return "kafka topic " + strings.Join(s.scan.topics, ";")
}

func (s *source) Bounded() bool { return s.scan.bounded() }

// connect makes the client, if there is none yet.
func (s *source) connect() (err error) {
	s.connecting.Lock()
	defer s.connecting.Unlock()
	if s.cluster == nil {
		s.cluster, err = newCluster(s.client, s.env.Workers)
	}
	return err
}

// ask repeats an attempt through passing failures.
func ask[T any](ctx context.Context, s *source, attempt func(context.Context) (T, error)) (result T, err error) {
	if err := s.connect(); err != nil {
		return result, err
	}
	err = s.cluster.persist(ctx, func(ctx context.Context) (err error) {
		result, err = attempt(ctx)
		return err
	})
	return result, err
}

func (s *source) Start(ctx context.Context) (connector.Positions, error) {
	return ask(ctx, s, s.startPositions)
}

func (s *source) Open(ctx context.Context, from connector.Positions) (connector.Positions, error) {
	partitions, err := ask(ctx, s, func(ctx context.Context) ([]*partition, error) { return s.openPartitions(ctx, from) })
	if err != nil {
		return nil, err
	}
	if len(partitions) == 0 {
		s.env.Log.Warn("no topic matches the pattern", "topic-pattern", s.scan.patternText)
	}
	positions := from.Clone()
	s.claims = &claims{batchSize: s.env.BatchSize, bounded: s.Bounded(), unfinished: len(partitions)}
	for _, p := range partitions {
		positions.Advance(p.split, p.streamID, p.next)
		if p.finished() {
			s.claims.pieces = append(s.claims.pieces, piece{partition: p, from: p.next, next: p.next, last: true})
		}
	}
	s.fetcher = startFetcher(s.cluster, s.scan, s.env.Log, partitions)
	s.claims.fetcher = s.fetcher
	return positions, nil
}

func (s *source) NewReader() connector.Reader {
	return &reader{claims: s.claims, records: records{inflate: s.cluster.inflate}, rows: s.layout.newAssembler()}
}

// Consumer implements connector.Acknowledger.
func (s *source) Consumer() string {
	return fmt.Sprintf("%q %q %t %s", s.client.servers, s.scan.group, s.scan.commit, s.Subject())
}

// Acknowledge commits the positions as the group's offsets, without joining the group.
func (s *source) Acknowledge(ctx context.Context, done connector.Positions) error {
	if s.scan.group == "" || !s.scan.commit {
		return nil
	}
	commits := kadm.Offsets{}
	for split, offset := range done.Splits {
		if s.scan.includes(split.Stream) {
			commits.AddOffset(split.Stream, split.Partition, offset, -1)
		}
	}
	if len(commits) == 0 {
		return nil
	}
	if err := s.connect(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, s.client.startTimeout)
	defer cancel()
	if err := kadm.NewClient(s.cluster.kafka).CommitAllOffsets(ctx, s.scan.group, commits); err != nil {
		return fmt.Errorf("committing the offsets of group '%s': %w", s.scan.group, err)
	}
	return nil
}

func (s *source) Close() error {
	if s.fetcher != nil {
		s.fetcher.stop()
	}
	if s.cluster != nil {
		s.cluster.kafka.Close()
	}
	return nil
}

// A reader decodes the runs that one worker claims.
type reader struct {
	claims  *claims
	run     run
	records records
	rows    *assembler
	chunk   connector.Chunk
}

func (r *reader) Claim(ctx context.Context) (err error) {
	r.run.loan.release()
	r.run, err = r.claims.next(ctx)
	return err
}

func (r *reader) Decode() (*connector.Chunk, error) {
	p := r.run.partition
	next, err := r.records.load(r.run, r.rows.needsDetails())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", describeSplit(p.split), err)
	}
	r.chunk = connector.Chunk{Split: p.split, StreamID: p.streamID, Next: next, Last: r.run.last, Endless: true, Records: &r.records}
	if err := r.rows.assemble(&r.records, &r.chunk); err != nil {
		return nil, fmt.Errorf("%s: %w", describeSplit(p.split), err)
	}
	return &r.chunk, nil
}
