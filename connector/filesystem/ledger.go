package filesystem

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/storage"
)

const (
	// Every name below these starts with a dot too, since Flink takes any other that is at the
	// right depth for a partition.
	ledgerFolder, stagingFolder = ".frazil/.ledger", ".frazil/.staging"
	// keptBatchCommits is how many commits of batch jobs a page remembers.
	keptBatchCommits = 256
	// abandonedAfter is the age at which the hidden files of a batch job are taken for a dead one's.
	abandonedAfter = 7 * 24 * time.Hour
)

// A ledger makes a folder a connector.Ledger.
//
// A commit is the writing, if absent, of the next numbered page. That holds the marks, and lists the
// hidden files with the names that they are to have. The files are moved afterwards. Every writer
// finishes the moves of the newest page before it writes another, so a crash only delays them.
type ledger struct {
	folder
	log *slog.Logger

	// pipeline is known from the first Load. leftovers are the hidden files that were there then,
	// before this process fenced the pipeline's others.
	pipeline  string
	loaded    bool
	leftovers []string
	// writing is set once the job has started. Until then a Load changes nothing.
	writing bool
	// shown is the number of a page whose files are known to have been moved.
	shown int64
}

// A move shows a hidden file. Its names are relative to the table's folder.
type move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// pending lists the hidden files of one commit. Markers are shown after all the Files.
type pending struct {
	Files   []move `json:"files,omitempty"`
	Markers []move `json:"markers,omitempty"`
}

// A page is one version of the ledger. It implements connector.View.
type page struct {
	Marks        map[string]connector.Mark `json:"marks"`
	BatchCommits []string                  `json:"batch-commits,omitempty"`
	pending

	ledger *ledger
	// number is 0 if the folder has no page yet.
	number int64
}

func newLedger(env connector.Env, path string) *ledger {
	return &ledger{folder: folder{store: env.Storage, path: path}, log: env.Log}
}

func (l *ledger) locate(name string) string { return storage.Join(l.path, name) }

func pageName(number int64) string { return fmt.Sprintf("%s/.%020d", ledgerFolder, number) }

// staging is the pipeline's folder of hidden files. All batch jobs share one.
func (l *ledger) staging() string {
	return fmt.Sprintf("%s/.%.8x", stagingFolder, sha256.Sum256([]byte(l.pipeline)))
}

func (l *ledger) stagedName(name string) string { return l.staging() + "/." + name + ".inprogress" }

// Load implements connector.Ledger.
func (l *ledger) Load(ctx context.Context, pipeline string) (connector.View, error) {
	if !l.loaded {
		l.pipeline = pipeline
		entries, err := l.store.List(ctx, l.locate(l.staging()))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if pipeline != "" || time.Since(entry.Modified) > abandonedAfter {
				l.leftovers = append(l.leftovers, l.staging()+"/"+path.Base(entry.Location))
			}
		}
		l.loaded = true
	}
	p, err := l.newest(ctx)
	if err == nil && l.writing {
		err = p.show(ctx)
	}
	return p, err
}

// takeOver follows recovery. It shows what has been committed, and removes what never will be.
func (l *ledger) takeOver(ctx context.Context) error {
	l.writing = true
	if _, err := l.Load(ctx, l.pipeline); err != nil {
		return err
	}
	l.remove(ctx, l.leftovers)
	return nil
}

// remove deletes hidden files that nothing needs. One that stays does no harm.
func (l *ledger) remove(ctx context.Context, names []string) {
	if err := inParallel(names, func(name string) error { return l.store.Delete(ctx, l.locate(name)) }); err != nil {
		l.log.Warn("could not delete a hidden file", "cause", err)
	}
}

// numbers returns those of the stored pages, ascending.
func (l *ledger) numbers(ctx context.Context) (numbers []int64, err error) {
	entries, err := l.store.List(ctx, l.locate(ledgerFolder))
	for _, entry := range entries {
		if number, err := strconv.ParseInt(strings.TrimPrefix(path.Base(entry.Location), "."), 10, 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

func (l *ledger) newest(ctx context.Context) (*page, error) {
	for p := (&page{ledger: l}); ; {
		numbers, err := l.numbers(ctx)
		if err != nil || len(numbers) == 0 {
			return p, err
		}
		tried := p.number
		p.number = slices.Max(numbers)
		location := l.locate(pageName(p.number))
		data, err := l.store.Get(ctx, location)
		if errors.Is(err, fs.ErrNotExist) && p.number > tried {
			continue // another writer has replaced it
		} else if err != nil {
			return nil, err
		}
		if err = json.Unmarshal(data, p); err == nil {
			err = p.check()
		}
		if err != nil {
			return nil, fmt.Errorf("%s is damaged: %w", location, err)
		}
		return p, nil
	}
}

// check keeps a stored list from moving anything but hidden files, or anywhere but into the folder.
func (p pending) check() error {
	for _, m := range slices.Concat(p.Files, p.Markers) {
		if !fs.ValidPath(m.From) || !fs.ValidPath(m.To) || !strings.HasPrefix(m.From, stagingFolder+"/") {
			return errors.New("it names a file outside the table")
		}
	}
	return nil
}

// show moves the page's files. One that is no longer hidden has been moved before.
func (p *page) show(ctx context.Context) error {
	l := p.ledger
	if l.shown == p.number {
		return nil
	}
	for _, moves := range [][]move{p.Files, p.Markers} {
		if err := inParallel(moves, func(m move) error {
			if err := l.store.Move(ctx, l.locate(m.From), l.locate(m.To)); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		}); err != nil {
			return err
		}
	}
	l.shown = p.number
	return nil
}

func (p *page) State() connector.State {
	state := connector.State{Target: p.ledger.subject()}
	for _, pipeline := range slices.Sorted(maps.Keys(p.Marks)) {
		if mark := p.Marks[pipeline]; pipeline == p.ledger.pipeline {
			state.Mark = &mark
		} else {
			state.Others = append(state.Others, mark)
		}
	}
	return state
}

func (p *page) Holds(checkpointID string) bool {
	return slices.Contains(p.BatchCommits, checkpointID) || p.Marks[p.ledger.pipeline].ID == checkpointID
}

func (p *page) Verify(ctx context.Context, encoded []byte) error {
	_, err := p.ledger.verified(ctx, encoded)
	return err
}

// verified decodes a list of hidden files, and checks that they are there.
func (l *ledger) verified(ctx context.Context, encoded []byte) (staged pending, err error) {
	if encoded == nil {
		return staged, nil
	}
	if err := errors.Join(json.Unmarshal(encoded, &staged), staged.check()); err != nil {
		return staged, fmt.Errorf("the list of pending files is damaged: %w", err)
	}
	return staged, inParallel(slices.Concat(staged.Files, staged.Markers), func(m move) error {
		_, err := l.store.Stat(ctx, l.locate(m.From))
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w: %s", connector.ErrFilesMissing, l.locate(m.From))
		}
		return err
	})
}

func (p *page) Commit(ctx context.Context, mark connector.Mark, encoded []byte, _ connector.Counts) (err error) {
	next := p.successor()
	if next.pending, err = p.ledger.verified(ctx, encoded); err != nil {
		return err
	}
	if mark.Pipeline != "" {
		next.Marks[mark.Pipeline] = mark
	} else {
		next.BatchCommits = append(slices.Clone(p.BatchCommits[max(len(p.BatchCommits)+1-keptBatchCommits, 0):]), mark.ID)
	}
	return p.replaceWith(ctx, next)
}

func (p *page) SetMark(ctx context.Context, mark *connector.Mark) error {
	next := p.successor()
	if delete(next.Marks, p.ledger.pipeline); mark != nil {
		next.Marks[p.ledger.pipeline] = *mark
	}
	return p.replaceWith(ctx, next)
}

func (p *page) successor() *page {
	next := &page{Marks: map[string]connector.Mark{}, BatchCommits: p.BatchCommits, ledger: p.ledger, number: p.number + 1}
	maps.Copy(next.Marks, p.Marks)
	return next
}

func (p *page) replaceWith(ctx context.Context, next *page) error {
	l := p.ledger
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if err := p.show(ctx); err != nil {
		return err
	}
	if err := l.store.PutIfAbsent(ctx, l.locate(pageName(next.number)), data); err != nil {
		return err
	}
	// The number may have been free only because its page was replaced long ago.
	numbers, err := l.numbers(ctx)
	if err != nil {
		return err
	} else if len(numbers) == 0 || slices.Max(numbers) != next.number {
		return errors.New("another job has committed to the folder meanwhile")
	}
	if err := next.show(ctx); err != nil {
		return err
	}
	// The page before stays, so that a listing made during this commit still finds one.
	var old []string
	for _, number := range numbers {
		if number < p.number {
			old = append(old, pageName(number))
		}
	}
	l.remove(ctx, old)
	return nil
}

// inParallel calls do for every item, and returns the first error.
func inParallel[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(storage.Fanout)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}
