package storagetest

import (
	"context"

	"github.com/frazil-dev/frazil/internal/storage"
)

// A WriteHook takes each change to a store: Put, PutIfAbsent, Move, Delete, and the Close of a
// new object. It may fail without calling write, or call it and then fail, as when a reply is lost.
type WriteHook func(location string, write func() error) error

// InterceptWrites returns a store whose changes go through hook.
func InterceptWrites(store storage.Store, hook WriteHook) storage.Store {
	return intercepted{store, hook}
}

type intercepted struct {
	storage.Store
	hook WriteHook
}

func (s intercepted) Adapt(config storage.Config) storage.Store {
	return intercepted{storage.Adapt(s.Store, config), s.hook}
}

func (s intercepted) Put(ctx context.Context, location string, data []byte) error {
	return s.hook(location, func() error { return s.Store.Put(ctx, location, data) })
}

func (s intercepted) PutIfAbsent(ctx context.Context, location string, data []byte) error {
	return s.hook(location, func() error { return s.Store.PutIfAbsent(ctx, location, data) })
}

func (s intercepted) Move(ctx context.Context, from, to string) error {
	return s.hook(to, func() error { return s.Store.Move(ctx, from, to) })
}

func (s intercepted) Delete(ctx context.Context, location string) error {
	return s.hook(location, func() error { return s.Store.Delete(ctx, location) })
}

func (s intercepted) Create(ctx context.Context, location string) (storage.Writer, error) {
	w, err := s.Store.Create(ctx, location)
	if err != nil {
		return nil, err
	}
	return interceptedWriter{w, location, s.hook}, nil
}

type interceptedWriter struct {
	storage.Writer
	location string
	hook     WriteHook
}

func (w interceptedWriter) Close() error {
	defer w.Abort()
	return w.hook(w.location, w.Writer.Close)
}
