package laketest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/catalog"
	"github.com/frazil-dev/frazil/internal/storage"
)

// A REST is an Iceberg REST catalog server on loopback.
type REST struct {
	URL string
	// Backing holds the tables. Using it directly bypasses the hook.
	Backing lake.Catalog

	mu     sync.Mutex
	hook   Hook
	vended func() map[string]string
}

// A Hook takes a request in the server's place. It may wait, answer with Refuse, or pass the
// request to next, with w or with an httptest.ResponseRecorder so as to lose the answer. The
// request is good for one call of next, even after its client has gone.
type Hook func(w http.ResponseWriter, r *http.Request, next http.Handler)

// NewREST starts a server over a new embedded catalog. It lasts as long as the test, whose end
// waits for any request that a hook still holds.
func NewREST(t testing.TB) *REST {
	s := &REST{Backing: Embedded(t)}
	routes := s.routes()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		r = r.WithContext(context.WithoutCancel(r.Context()))
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.mu.Lock()
		hook := s.hook
		s.mu.Unlock()
		if hook == nil {
			routes.ServeHTTP(w, r)
		} else {
			hook(w, r, routes)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Client returns a new client of the server.
func (s *REST) Client(t testing.TB) lake.Catalog {
	return open(t, func() (lake.Catalog, error) {
		return catalog.REST(storage.New(storage.Config{}), catalog.RESTConfig{URI: s.URL})
	})
}

// Intercept sets the hook for all later requests. Nil removes it.
func (s *REST) Intercept(hook Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

var tablePath = regexp.MustCompile(`/namespaces/[^/]+/tables/[^/]+$`)

// InterceptCommits is Intercept for commits alone.
func (s *REST) InterceptCommits(hook Hook) {
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if hook != nil && r.Method == http.MethodPost && tablePath.MatchString(r.URL.EscapedPath()) {
			hook(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// Vend makes the server give the result of keys, as storage credentials, with each table.
func (s *REST) Vend(keys func() map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.vended = keys
}

// Refuse answers with an error in the protocol's form.
func Refuse(w http.ResponseWriter, status int, message string) {
	refuse(w, status, "RESTException", message)
}

func refuse(w http.ResponseWriter, status int, kind, message string) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"error": object{"code": status, "type": kind, "message": message}})
}

type object = map[string]any

var refusals = []struct {
	err    error
	status int
	kind   string
}{
	{lake.ErrNoDatabase, http.StatusNotFound, "NoSuchNamespaceException"},
	{lake.ErrNoTable, http.StatusNotFound, "NoSuchTableException"},
	{lake.ErrDatabaseExists, http.StatusConflict, "AlreadyExistsException"},
	{lake.ErrTableExists, http.StatusConflict, "AlreadyExistsException"},
	{lake.ErrDatabaseNotEmpty, http.StatusConflict, "NamespaceNotEmptyException"},
	{lake.ErrConflict, http.StatusConflict, "CommitFailedException"},
}

type identifier struct {
	Namespace [1]string `json:"namespace"`
	Name      string    `json:"name"`
}

func (i identifier) name() lake.Name { return lake.Name{Database: i.Namespace[0], Table: i.Name} }

// A request holds the fields of every call that the server knows.
type request struct {
	identifier
	Properties          map[string]string
	Schema              *iceberg.Schema
	Spec                iceberg.PartitionSpec `json:"partition-spec"`
	Location            string
	Source, Destination identifier
	Requirements        table.Requirements
	Updates             table.Updates
}

func (s *REST) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, serve func(ctx context.Context, name lake.Name, body request) (object, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			var body request
			var reply object
			err := json.NewDecoder(r.Body).Decode(&body)
			if err == nil || errors.Is(err, io.EOF) {
				reply, err = serve(r.Context(), lake.Name{Database: r.PathValue("database"), Table: r.PathValue("table")}, body)
			}
			answer(w, reply, err)
		})
	}
	const databases, tables = "/v1/test/namespaces", "/v1/test/namespaces/{database}/tables"
	route("GET /v1/config", func(context.Context, lake.Name, request) (object, error) {
		return object{"defaults": object{}, "overrides": object{"prefix": "test"}}, nil
	})
	route("GET "+databases, func(ctx context.Context, _ lake.Name, _ request) (object, error) {
		names, err := s.Backing.Databases(ctx)
		namespaces := [][]string{}
		for _, name := range names {
			namespaces = append(namespaces, []string{name})
		}
		return object{"namespaces": namespaces}, err
	})
	route("POST "+databases, func(ctx context.Context, _ lake.Name, body request) (object, error) {
		return object{"namespace": body.Namespace}, s.Backing.CreateDatabase(ctx, body.Namespace[0], body.Properties)
	})
	route("DELETE "+databases+"/{database}", func(ctx context.Context, name lake.Name, _ request) (object, error) {
		return nil, s.Backing.DropDatabase(ctx, name.Database)
	})
	route("GET "+tables, func(ctx context.Context, name lake.Name, _ request) (object, error) {
		names, err := s.Backing.Tables(ctx, name.Database)
		identifiers := []identifier{}
		for _, one := range names {
			identifiers = append(identifiers, identifier{[1]string{name.Database}, one})
		}
		return object{"identifiers": identifiers}, err
	})
	route("POST "+tables, s.create)
	route("GET "+tables+"/{table}", func(ctx context.Context, name lake.Name, _ request) (object, error) {
		return s.describe(s.Backing.LoadTable(ctx, name))
	})
	route("POST "+tables+"/{table}", func(ctx context.Context, name lake.Name, body request) (object, error) {
		return s.describe(s.Backing.Commit(ctx, &lake.Table{Name: name}, body.Requirements, body.Updates))
	})
	route("DELETE "+tables+"/{table}", func(ctx context.Context, name lake.Name, _ request) (object, error) {
		return nil, s.Backing.DropTable(ctx, name)
	})
	route("POST /v1/test/tables/rename", func(ctx context.Context, _ lake.Name, body request) (object, error) {
		return nil, s.Backing.RenameTable(ctx, body.Source.name(), body.Destination.name())
	})
	return mux
}

func (s *REST) create(ctx context.Context, name lake.Name, body request) (object, error) {
	if _, err := s.Backing.Tables(ctx, name.Database); err != nil {
		return nil, err
	}
	name.Table = body.Name
	definition := lake.Definition{Schema: body.Schema, Spec: body.Spec, Location: body.Location, Properties: body.Properties}
	return s.describe(s.Backing.CreateTable(ctx, name, definition))
}

func (s *REST) describe(t *lake.Table, err error) (object, error) {
	if err != nil {
		return nil, err
	}
	reply := object{"metadata-location": t.MetadataLocation, "metadata": t.Metadata}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.vended != nil {
		reply["storage-credentials"] = []object{{"prefix": t.Metadata.Location(), "config": s.vended()}}
	}
	return reply, nil
}

func answer(w http.ResponseWriter, reply object, err error) {
	for _, refusal := range refusals {
		if errors.Is(err, refusal.err) {
			refuse(w, refusal.status, refusal.kind, err.Error())
			return
		}
	}
	switch {
	case err != nil:
		refuse(w, http.StatusBadRequest, "BadRequestException", err.Error())
	case reply == nil:
		w.WriteHeader(http.StatusNoContent)
	default:
		_ = json.NewEncoder(w).Encode(reply)
	}
}
