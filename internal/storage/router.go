package storage

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"strings"
)

// Config says how a Store reaches its objects. The zero Config is a good one.
type Config struct {
	// Properties holds S3 settings, under any of the names in PropertyKeys. They override the
	// AWS environment variables and files. Other keys are passed over.
	Properties map[string]string
	// Refresh, if set, returns Properties anew when the keys in them are about to expire.
	Refresh func(context.Context) (map[string]string, error)
	// Private makes new local files and folders readable by their owner only.
	Private bool
}

// New returns a Store for local paths and S3, which refuses other schemes. It touches nothing
// until it is used.
func New(config Config) Store { return newRouter(config, newS3Pool()) }

// An Adapter is a Store that can make a variant of itself. A Store that wraps another implements
// it in order to pass the request on.
type Adapter interface {
	Adapt(config Config) Store
}

// Adapt returns store with config laid over its own, or store itself if it is not an Adapter.
func Adapt(store Store, config Config) Store {
	if adapter, ok := store.(Adapter); ok {
		return adapter.Adapt(config)
	}
	return store
}

// Private returns the variant of store that makes owner-only local files and folders.
func Private(store Store) Store { return Adapt(store, Config{Private: true}) }

// A one-letter scheme would be a Windows drive.
var schemePattern = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+):/|^((?i)file):`)

// scheme returns a location's scheme in lower case, and "file" for a bare path.
func scheme(location string) string {
	if match := schemePattern.FindStringSubmatch(location); match != nil {
		return strings.ToLower(match[1] + match[2])
	}
	return "file"
}

// IsLocal reports whether a location is on this machine's file system.
func IsLocal(location string) bool { return scheme(location) == "file" }

// Absolute checks a location, and spells it so that it means the same to any engine in any
// working folder: a local one becomes file:///path. It drops a trailing slash.
func Absolute(location string) (string, error) {
	if !IsLocal(location) {
		_, err := parseS3(location)
		return strings.TrimRight(location, "/"), err
	}
	path, err := LocalPath(location)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/"), err
}

// LocalPath returns the path that a local location names.
func LocalPath(location string) (string, error) {
	if !schemePattern.MatchString(location) {
		return location, nil
	}
	if !IsLocal(location) {
		return "", fmt.Errorf("%s: locations are not local", scheme(location))
	}
	path := location[len("file:"):]
	if rest, ok := strings.CutPrefix(path, "//"); ok {
		host, inside, _ := strings.Cut(rest, "/")
		if host != "" && host != "localhost" {
			return "", fmt.Errorf("%s names the host %q; a local path needs three slashes, as in file:///%s", location, host, rest)
		}
		path = "/" + inside
	}
	if filepath.VolumeName(strings.TrimPrefix(path, "/")) != "" {
		path = strings.TrimPrefix(path, "/")
	}
	return filepath.FromSlash(path), nil
}

// router sends each call to the Store for its location's scheme.
type router struct {
	config Config
	local  local
	s3     *s3Store
}

func newRouter(config Config, pool *s3Pool) *router {
	config.Properties = canonicalProperties(config.Properties)
	return &router{config, newLocal(config.Private), newS3Store(config, pool)}
}

func (r *router) Adapt(over Config) Store {
	config := Config{Properties: maps.Clone(r.config.Properties), Refresh: r.config.Refresh, Private: r.config.Private || over.Private}
	properties := canonicalProperties(over.Properties)
	if len(properties) == 0 {
		return &router{config, newLocal(config.Private), r.s3}
	}
	if properties[accessKeyID] != "" {
		// Credentials come as a set: one source's token must not go with another's keys.
		delete(config.Properties, sessionToken)
		delete(config.Properties, sessionExpiry)
		config.Refresh = over.Refresh
	}
	maps.Copy(config.Properties, properties)
	return newRouter(config, r.s3.pool)
}

// route leaves unknown schemes to the S3 store, which refuses them as it parses the location.
func (r *router) route(location string) Store {
	if IsLocal(location) {
		return r.local
	}
	return r.s3
}

func (r *router) Get(ctx context.Context, location string) ([]byte, error) {
	return r.route(location).Get(ctx, location)
}

func (r *router) Stream(ctx context.Context, location string, offset int64) (io.ReadCloser, error) {
	return r.route(location).Stream(ctx, location, offset)
}

func (r *router) Open(ctx context.Context, location string) (File, error) {
	return r.route(location).Open(ctx, location)
}

func (r *router) Stat(ctx context.Context, location string) (Entry, error) {
	return r.route(location).Stat(ctx, location)
}

func (r *router) List(ctx context.Context, folder string) ([]Entry, error) {
	return r.route(folder).List(ctx, folder)
}

func (r *router) Folders(ctx context.Context, folder string) ([]string, error) {
	return r.route(folder).Folders(ctx, folder)
}

func (r *router) Create(ctx context.Context, location string) (Writer, error) {
	return r.route(location).Create(ctx, location)
}

func (r *router) Put(ctx context.Context, location string, data []byte) error {
	return r.route(location).Put(ctx, location, data)
}

func (r *router) PutIfAbsent(ctx context.Context, location string, data []byte) error {
	return r.route(location).PutIfAbsent(ctx, location, data)
}

func (r *router) Delete(ctx context.Context, location string) error {
	return r.route(location).Delete(ctx, location)
}
