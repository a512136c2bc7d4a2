package storage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/internal/storage/storagetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eachStore(t *testing.T, test func(t *testing.T, store storage.Store, root string)) {
	t.Run("path", func(t *testing.T) { test(t, storage.New(storage.Config{}), t.TempDir()) })
	t.Run("file", func(t *testing.T) { test(t, storage.New(storage.Config{}), "file://"+t.TempDir()) })
	t.Run("s3a", func(t *testing.T) {
		storagetest.NewS3(t)
		test(t, storage.New(storage.Config{}), "s3a://bucket/root")
	})
}

func TestReads(t *testing.T) {
	eachStore(t, func(t *testing.T, store storage.Store, root string) {
		ctx, location := t.Context(), root+"/a b/x=1%2F+é#?.txt"
		check(t, store.Put(ctx, location, []byte("old")))
		check(t, store.Put(ctx, location, []byte("0123456789")))
		for offset, want := range map[int64]string{0: "0123456789", 7: "789", 10: ""} {
			stream, err := store.Stream(ctx, location, offset)
			check(t, err)
			if got, err := io.ReadAll(stream); string(got) != want || err != nil {
				t.Errorf("from %d: %q, %v", offset, got, err)
			}
			check(t, stream.Close())
		}
		file, err := store.Open(ctx, location)
		check(t, err)
		defer file.Close()
		buffer := make([]byte, 4)
		if n, err := file.ReadAt(buffer, 2); string(buffer[:n]) != "2345" || err != nil || file.Size() != 10 {
			t.Errorf("in the middle: %q, %v", buffer[:n], err)
		}
		if n, err := file.ReadAt(buffer, 8); string(buffer[:n]) != "89" || !errors.Is(err, io.EOF) {
			t.Errorf("at the end: %q, %v", buffer[:n], err)
		}
		if _, err := store.Stat(ctx, root+"/a b"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a folder: %v", err)
		}
		check(t, store.Delete(ctx, location))
		check(t, store.Delete(ctx, location))
		if _, err := store.Get(ctx, location); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("deleted: %v", err)
		}
	})
}

func TestListing(t *testing.T) {
	eachStore(t, func(t *testing.T, store storage.Store, root string) {
		names := []string{"a.txt", "a/1", "a/b/2", "b/3", "c/4", "d/5", "e"}
		for _, name := range names {
			check(t, store.PutIfAbsent(t.Context(), storage.Join(root, "in", name), []byte(name)))
		}
		check(t, store.Put(t.Context(), root+"/inside", nil))
		entries, err := store.List(t.Context(), root+"/in/")
		check(t, err)
		if !slices.EqualFunc(entries, names, func(e storage.Entry, name string) bool {
			return e.Location == root+"/in/"+name && e.Size == int64(len(name))
		}) {
			t.Errorf("listed %v", entries)
		}
		if got, err := store.Folders(t.Context(), root+"/in"); fmt.Sprint(got, err) != "[a b c d] <nil>" {
			t.Errorf("folders %v, %v", got, err)
		}
		if got, err := store.List(t.Context(), root+"/none"); len(got) > 0 || err != nil {
			t.Errorf("a missing folder: %v, %v", got, err)
		}
	})
}

func TestPutIfAbsentHasOneWinner(t *testing.T) {
	eachStore(t, func(t *testing.T, store storage.Store, root string) {
		var winners atomic.Int32
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				if err := store.PutIfAbsent(t.Context(), root+"/new/lock", []byte("same")); err == nil {
					winners.Add(1)
				} else if !errors.Is(err, fs.ErrExist) {
					t.Error(err)
				}
			})
		}
		group.Wait()
		if winners.Load() != 1 {
			t.Errorf("%d winners", winners.Load())
		}
	})
}

func TestWriter(t *testing.T) {
	large := bytes.Repeat([]byte("0123456789abcdefg"), 1<<19)
	eachStore(t, func(t *testing.T, store storage.Store, root string) {
		for _, data := range [][]byte{nil, large} {
			for _, keep := range []bool{true, false} {
				location := fmt.Sprint(root, "/", len(data), keep)
				w, err := store.Create(t.Context(), location)
				check(t, err)
				_, err = w.Write(data)
				check(t, err)
				if keep {
					check(t, w.Close())
				}
				w.Abort()
				got, err := store.Get(t.Context(), location)
				if keep && (err != nil || !bytes.Equal(got, data)) || !keep && !errors.Is(err, fs.ErrNotExist) {
					t.Errorf("%s: %d bytes, %v", location, len(got), err)
				}
			}
		}
	})
}

func TestPrivate(t *testing.T) {
	root := t.TempDir()
	check(t, storage.Private(storage.New(storage.Config{})).Put(t.Context(), root+"/a/b/c", nil))
	for path, want := range map[string]fs.FileMode{"a": 0o700, "a/b": 0o700, "a/b/c": 0o600} {
		info, err := os.Stat(filepath.Join(root, path))
		check(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestRefusals(t *testing.T) {
	storagetest.NewS3(t)
	for location, want := range map[string]string{
		"hdfs://name/x":         "hdfs:// locations are not supported",
		"file://data/x":         "three slashes",
		"s3:///x":               "names no bucket",
		"s3://id:hunter2@b/x":   "may not hold keys",
		"s3://another-bucket/x": "the bucket another-bucket does not exist",
	} {
		_, err := storage.New(storage.Config{}).Get(t.Context(), location)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", location, err)
		}
	}
}

func TestLostReplyIsNotAConflict(t *testing.T) {
	server := storagetest.NewS3(t)
	var lost atomic.Bool
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/bucket/v1" && !lost.Swap(true) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
	check(t, storage.New(storage.Config{}).PutIfAbsent(t.Context(), "s3://bucket/v1", []byte("x")))
	if objects, _ := server.Count(); objects != 1 || !lost.Load() {
		t.Errorf("%d objects", objects)
	}
}

func TestServerWithoutConditionsIsRefused(t *testing.T) {
	server := storagetest.NewS3(t)
	var puts atomic.Int32
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPut {
			puts.Add(1)
		}
		r.Header.Del("If-None-Match")
		next.ServeHTTP(w, r)
	})
	store := storage.New(storage.Config{})
	for range 2 {
		if err := store.PutIfAbsent(t.Context(), "s3://bucket/v1", nil); err == nil || !strings.Contains(err.Error(), "If-None-Match") {
			t.Errorf("got %v", err)
		}
	}
	if objects, _ := server.Count(); objects != 0 || puts.Load() != 2 {
		t.Errorf("%d objects after %d puts", objects, puts.Load())
	}
}

func TestBrokenReplyIsResumed(t *testing.T) {
	server, store := storagetest.NewS3(t), storage.New(storage.Config{})
	check(t, store.Put(t.Context(), "s3://bucket/x", []byte("0123456789")))
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Range") != "" {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Length", "10")
		fmt.Fprint(w, "0123")
	})
	if got, err := store.Get(t.Context(), "s3://bucket/x"); string(got) != "0123456789" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
}

func TestPropertiesOverrideTheEnvironmentAndAreRenewed(t *testing.T) {
	named := storagetest.NewS3(t)
	storagetest.NewS3(t)
	signatures := make(chan string, 2)
	named.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		signatures <- r.Header.Get("Authorization")
		next.ServeHTTP(w, r)
	})
	store := storage.Adapt(storage.New(storage.Config{}), storage.Config{
		Properties: map[string]string{
			"fs.s3a.endpoint": named.URL, "fs.s3a.access.key": "first", "fs.s3a.secret.key": "s", "client.region": "eu-north-1",
			"s3.session-token-expires-at-ms": fmt.Sprint(time.Now().UnixMilli()),
		},
		Refresh: func(context.Context) (map[string]string, error) {
			return map[string]string{"s3.access-key-id": "second", "s3.secret-access-key": "s"}, nil
		},
	})
	check(t, store.Put(t.Context(), "s3://bucket/x", nil))
	if got := <-signatures; !strings.Contains(got, "=second/") || !strings.Contains(got, "/eu-north-1/") {
		t.Errorf("signed as %s", got)
	}
}
