package storage

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Fanout is how many requests are sent at once for a job of many small ones.
const Fanout = 16

// RemoveAll deletes the objects under a folder, and then the folders that this leaves empty.
func RemoveAll(ctx context.Context, store Store, folder string) error {
	entries, err := store.List(ctx, folder)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(Fanout)
	for _, entry := range entries {
		group.Go(func() error { return store.Delete(ctx, entry.Location) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	prune(ctx, store, folder)
	return nil
}

// prune removes empty folders, and the objects that stand for them on S3. One that somebody has
// just written to simply stays.
func prune(ctx context.Context, store Store, folder string) {
	names, _ := store.Folders(ctx, folder)
	for _, name := range names {
		prune(ctx, store, Join(folder, name))
	}
	_ = store.Delete(ctx, Join(folder))
}
