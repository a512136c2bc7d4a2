package avro

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"golang.org/x/sync/singleflight"
)

const (
	// refusalPatience bounds the retries of a request that the registry has understood and refused.
	refusalPatience = 3 * time.Second
	// An id that the registry lacks is asked for again after unknownFor. Up to unknownIDs are remembered.
	unknownFor = 10 * time.Second
	unknownIDs = 4096
	// maxReferences bounds the schemas that one schema may draw on.
	maxReferences = 1000
)

// A registry is a schema registry's client that retries, and keeps secrets out of its errors.
type registry struct {
	client *sr.Client
	// address is the URLs without credentials.
	address  string
	patience time.Duration
}

// call retries a request until it succeeds, or gives an answer that is final, or patience runs out.
func (r *registry) call(purpose string, request func(context.Context) error) error {
	start := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), max(r.patience, refusalPatience))
	defer cancel()
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := request(ctx)
		if err == nil {
			return nil
		}
		patience := r.patience
		if response, ok := errors.AsType[*sr.ResponseError](err); ok {
			status := response.StatusCode
			if status < 500 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests {
				patience = min(patience, refusalPatience)
			}
			err = describeResponse(response)
		}
		if time.Since(start)+pause >= patience {
			return fmt.Errorf("cannot %s at the schema registry %s: %w", purpose, r.address, err)
		}
		time.Sleep(pause)
	}
}

// describeResponse quotes the body only where it is about a schema: a proxy may echo credentials.
func describeResponse(response *sr.ResponseError) error {
	status := fmt.Sprintf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch code := response.StatusCode; {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("%s; check the basic-auth or bearer-auth options", status)
	case (code == http.StatusConflict || code == http.StatusUnprocessableEntity) && response.ErrorCode != 0:
		return fmt.Errorf("%s: %.500s", status, response.Message)
	case response.ErrorCode != 0:
		return fmt.Errorf("%s, with the error code %d", status, response.ErrorCode)
	case code == http.StatusNotFound:
		return fmt.Errorf("%s; check the url option", status)
	}
	return errors.New(status)
}

func (r *registry) register(subject, text string) (id int, err error) {
	err = r.call(fmt.Sprintf("register the schema under the subject '%s'", subject), func(ctx context.Context) (err error) {
		id, err = r.client.RegisterSchema(ctx, subject, sr.Schema{Schema: text}, -1, -1)
		return err
	})
	return id, err
}

// schemaByID returns nil if the registry says that it has no such schema. A bare 404, as from a
// proxy or a wrong path, does not say that.
func (r *registry) schemaByID(id int) (found *sr.Schema, err error) {
	err = r.call(fmt.Sprintf("get schema %d", id), func(ctx context.Context) error {
		s, err := r.client.SchemaByID(ctx, id)
		if response, ok := errors.AsType[*sr.ResponseError](err); ok && response.ErrorCode == sr.ErrSchemaNotFound.Code {
			return nil
		}
		if err == nil {
			found = &s
		}
		return err
	})
	return found, err
}

// parse parses a schema after those that it refers to, unless they have been seen.
func (r *registry) parse(p *parser, s sr.Schema, seen map[sr.SubjectVersion]bool) (*schema, error) {
	for _, reference := range s.References {
		version := sr.SubjectVersion{Subject: reference.Subject, Version: reference.Version}
		if seen[version] {
			continue
		}
		if seen[version] = true; len(seen) > maxReferences {
			return nil, fmt.Errorf("it refers to more than %d others", maxReferences)
		}
		var referenced sr.SubjectSchema
		err := r.call(fmt.Sprintf("get version %d of '%s'", version.Version, version.Subject), func(ctx context.Context) (err error) {
			referenced, err = r.client.SchemaByVersion(ctx, version.Subject, version.Version)
			return err
		})
		if err == nil {
			_, err = r.parse(p, referenced.Schema, seen)
		}
		if err != nil {
			return nil, err
		}
	}
	return p.parseWriter(s.Schema)
}

// A lookup is what a schema id stands for: a program, or the reason why its records are bad.
type lookup struct {
	program  *program
	unusable error
}

// A programCache holds a table's program for each schema id. Workers share it, and one request.
type programCache struct {
	registry *registry
	compile  func(writer *node) *program
	requests singleflight.Group

	mu    sync.RWMutex
	known map[int]lookup
	// unknown says when the registry last denied an id.
	unknown map[int]time.Time
}

func newProgramCache(r *registry, compile func(*node) *program) *programCache {
	return &programCache{registry: r, compile: compile, known: map[int]lookup{}, unknown: map[int]time.Time{}}
}

// get returns an error only for a failure that is not the record's.
func (c *programCache) get(id int) (lookup, error) {
	if found, ok := c.cached(id); ok {
		return found, nil
	}
	found, err, _ := c.requests.Do(strconv.Itoa(id), func() (any, error) { return c.load(id) })
	return found.(lookup), err
}

func (c *programCache) cached(id int) (lookup, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	found, ok := c.known[id]
	if !ok && time.Since(c.unknown[id]) < unknownFor {
		return unknownID(id), true
	}
	return found, ok
}

func unknownID(id int) lookup {
	return lookup{unusable: fmt.Errorf("the schema registry has no schema with the id %d; "+
		"the record was written with another registry, or is plain Avro, for which the format is 'avro'", id)}
}

func (c *programCache) load(id int) (lookup, error) {
	found, ok := c.cached(id)
	if ok {
		return found, nil
	}
	s, err := c.registry.schemaByID(id)
	switch {
	case err != nil:
		return found, err
	case s == nil:
		found = unknownID(id)
	case s.Type != sr.TypeAvro:
		found.unusable = fmt.Errorf("the record's schema, with the id %d, is %s and not Avro", id, s.Type)
	default:
		writer, err := c.registry.parse(new(parser), *s, map[sr.SubjectVersion]bool{})
		if err != nil {
			return found, fmt.Errorf("the schema with the id %d cannot be used: %w", id, err)
		}
		found.program = c.compile(writer.root)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if s != nil {
		c.known[id] = found
		return found, nil
	}
	if len(c.unknown) >= unknownIDs {
		clear(c.unknown)
	}
	c.unknown[id] = time.Now()
	return found, nil
}
