package cli

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/frazil-dev/frazil/internal/engine"
	"github.com/frazil-dev/frazil/internal/shell"
)

const (
	// liveInterval paces the status line on a terminal, and logInterval the lines of a log.
	liveInterval = 250 * time.Millisecond
	logInterval  = 30 * time.Second
)

// A progressReporter shows the sum of what the running jobs have done.
type progressReporter struct {
	console *shell.Console
	mu      sync.Mutex
	jobs    []*engine.Progress
	done    chan struct{}
}

func watchProgress(console *shell.Console, log *slog.Logger, interval time.Duration) *progressReporter {
	p := &progressReporter{console: console, done: make(chan struct{})}
	if console.Live() {
		interval = liveInterval
	}
	go p.report(log, interval)
	return p
}

func (p *progressReporter) close() { close(p.done) }

// watch follows a job until the returned function is called.
func (p *progressReporter) watch(job *engine.Progress) func() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs = append(p.jobs, job)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.jobs = slices.DeleteFunc(p.jobs, func(j *engine.Progress) bool { return j == job })
		p.console.SetStatus("")
	}
}

type totals struct{ jobs, read, committed, rejected int64 }

func (p *progressReporter) sum() (t totals) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, job := range p.jobs {
		t.jobs++
		t.read += job.Read.Load()
		t.committed += job.Committed.Load()
		t.rejected += job.Rejected.Load()
	}
	return t
}

func (p *progressReporter) report(log *slog.Logger, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var last totals
	for {
		select {
		case <-p.done:
			return
		case <-ticker.C:
		}
		now := p.sum()
		rate := float64(max(0, now.read-last.read)) / interval.Seconds()
		line := fmt.Sprintf("read %s records (%s/s), committed %s rows, rejected %s", humanize.Comma(now.read),
			humanize.Comma(int64(rate)), humanize.Comma(now.committed), humanize.Comma(now.rejected))
		switch {
		case now.jobs == 0:
		case p.console.Live():
			p.show(line)
		case now != last:
			log.Info(line)
		}
		last = now
	}
}

// show sets the status line, unless the last job has ended meanwhile.
func (p *progressReporter) show(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.jobs) > 0 {
		p.console.SetStatus(line)
	}
}
