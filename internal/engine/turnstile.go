package engine

import "sync"

// A turnstile puts the chunks of a source back in order after they were decoded side by side.
// Every turn from 0 must be passed, whether or not it was awaited.
type turnstile struct {
	mu     sync.Mutex
	moved  sync.Cond
	next   int64
	passed map[int64]bool // turns above next
}

func (t *turnstile) init() {
	t.moved.L, t.passed = &t.mu, map[int64]bool{}
}

// await returns once every earlier turn has been passed.
func (t *turnstile) await(turn int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.next < turn {
		t.moved.Wait()
	}
}

func (t *turnstile) pass(turn int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.passed[turn] = true; t.passed[t.next]; t.next++ {
		delete(t.passed, t.next)
	}
	t.moved.Broadcast()
}
