package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/storage"
)

// RESTConfig says how to reach a REST catalog. Only URI is required.
type RESTConfig struct {
	URI       string
	Warehouse string
	// Prefix is the part of each path after v1/, if the server does not give one.
	Prefix string
	// BaseNamespace holds the namespace whose children are the databases.
	BaseNamespace []string
	// Token is a bearer token. Credential, id:secret, wins over it, and is exchanged for tokens
	// at TokenURI (by default the catalog's own) with Scope and TokenParameters.
	Token, Credential, TokenURI, Scope string
	TokenParameters                    url.Values
	Headers                            map[string]string
	// Storage holds storage properties. They win over the server's defaults, and lose to its
	// overrides and to what it gives with a table.
	Storage map[string]string
	// Timeout bounds each request. It is a minute by default.
	Timeout time.Duration
}

type rest struct {
	config  RESTConfig
	client  *restClient
	store   storage.Store
	session atomic.Pointer[restSession]
}

// A restSession is what the server's configuration settles.
type restSession struct {
	root      string
	separator string
	store     storage.Store
}

// REST returns a client of an Iceberg REST catalog. iceberg-go's own client keeps to itself the
// storage keys that a server gives with a table, so it cannot be used with a storage.Store.
func REST(store storage.Store, config RESTConfig) (lake.Catalog, error) {
	config.URI = strings.TrimRight(config.URI, "/")
	address, err := url.Parse(config.URI)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.RawQuery != "" {
		return nil, errors.New("a REST catalog's 'uri' must be an http:// or https:// address, with no query")
	}
	return &rest{config: config, client: newRESTClient(config, address.Host), store: store}, nil
}

func (c *rest) Close() error {
	c.client.http.CloseIdleConnections()
	return nil
}

func (c *rest) connect(ctx context.Context) (*restSession, error) {
	if session := c.session.Load(); session != nil {
		return session, nil
	}
	address := c.config.URI + "/v1/config"
	if c.config.Warehouse != "" {
		address += "?warehouse=" + url.QueryEscape(c.config.Warehouse)
	}
	var reply struct{ Defaults, Overrides map[string]string }
	if err := c.client.call(ctx, http.MethodGet, address, nil, &reply); err != nil {
		return nil, fmt.Errorf("get the catalog's configuration: %w", err)
	}
	session := &restSession{
		root:      strings.TrimRight(cmp.Or(reply.Overrides["uri"], c.config.URI), "/") + "/v1",
		separator: cmp.Or(reply.Overrides["namespace-separator"], reply.Defaults["namespace-separator"], "%1F"),
		store:     c.store,
	}
	if prefix := cmp.Or(reply.Overrides["prefix"], c.config.Prefix, reply.Defaults["prefix"]); prefix != "" {
		session.root += "/" + strings.Trim(prefix, "/")
	}
	for _, properties := range []map[string]string{reply.Defaults, c.config.Storage, reply.Overrides} {
		session.store = storage.Adapt(session.store, storage.Config{Properties: properties})
	}
	c.session.Store(session)
	return session, nil
}

func (c *rest) namespace(database string) []string {
	return append(slices.Clone(c.config.BaseNamespace), database)
}

// escape makes a name one segment of a path. Java's servers read + as a space.
func escape(name string) string {
	if name == "." || name == ".." {
		return strings.Repeat("%2E", len(name))
	}
	return strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
}

func (s *restSession) escapeNamespace(levels []string) string {
	escaped := make([]string, len(levels))
	for i, level := range levels {
		escaped[i] = escape(level)
	}
	return strings.Join(escaped, s.separator)
}

// A restRequest is a call of the protocol.
type restRequest struct {
	method string
	// path follows the root, or the database's path if there is a database.
	database, path string
	body           any
	// The errors that the statuses 404 and 409 stand for.
	missing, clash error
}

func (c *rest) do(ctx context.Context, request restRequest, reply any) error {
	session, err := c.connect(ctx)
	if err != nil {
		return err
	}
	address := session.root
	if request.database != "" {
		address += "/namespaces/" + session.escapeNamespace(c.namespace(request.database))
	}
	err = c.client.call(ctx, request.method, address+request.path, request.body, reply)
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		switch {
		case refusal.Type == "NamespaceNotEmptyException":
			return about(lake.ErrDatabaseNotEmpty, request.database)
		case refusal.Status == http.StatusNotFound && request.missing != nil:
			return request.missing
		case refusal.Status == http.StatusConflict && request.clash != nil:
			return fmt.Errorf("%w (%w)", request.clash, err)
		}
	}
	return err
}

// list gathers the sorted names on all the pages of a listing, whose path ends in ? or &.
func (c *rest) list(ctx context.Context, request restRequest) ([]string, error) {
	var names []string
	for path, token := request.path, ""; ; {
		var page struct {
			Namespaces  [][]string
			Identifiers []restIdentifier
			Next        string `json:"next-page-token"`
		}
		if err := c.do(ctx, request, &page); err != nil {
			return nil, err
		}
		for _, levels := range page.Namespaces {
			if len(levels) == len(c.config.BaseNamespace)+1 {
				names = append(names, levels[len(levels)-1])
			}
		}
		for _, identifier := range page.Identifiers {
			names = append(names, identifier.Name)
		}
		if page.Next == "" || page.Next == token {
			slices.Sort(names)
			return slices.Compact(names), nil
		}
		token, request.path = page.Next, path+"pageToken="+url.QueryEscape(page.Next)
	}
}

func (c *rest) Databases(ctx context.Context) ([]string, error) {
	session, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	path := "/namespaces?"
	if len(c.config.BaseNamespace) > 0 {
		path += "parent=" + session.escapeNamespace(c.config.BaseNamespace) + "&"
	}
	return c.list(ctx, restRequest{method: http.MethodGet, path: path})
}

func (c *rest) CreateDatabase(ctx context.Context, name string, properties map[string]string) error {
	given := map[string]string{}
	maps.Copy(given, properties)
	return c.do(ctx, restRequest{
		method: http.MethodPost, path: "/namespaces", clash: about(lake.ErrDatabaseExists, name),
		body: map[string]any{"namespace": c.namespace(name), "properties": given},
	}, nil)
}

func (c *rest) DropDatabase(ctx context.Context, name string) error {
	return c.do(ctx, restRequest{
		method: http.MethodDelete, database: name,
		missing: about(lake.ErrNoDatabase, name), clash: about(lake.ErrDatabaseNotEmpty, name),
	}, nil)
}

func (c *rest) Tables(ctx context.Context, database string) ([]string, error) {
	return c.list(ctx, restRequest{method: http.MethodGet, database: database, path: "/tables?", missing: about(lake.ErrNoDatabase, database)})
}

type restIdentifier struct {
	Namespace []string `json:"namespace"`
	Name      string   `json:"name"`
}

func (c *rest) identifier(name lake.Name) restIdentifier {
	return restIdentifier{c.namespace(name.Database), name.Table}
}

func tableRequest(method string, name lake.Name) restRequest {
	return restRequest{method: method, database: name.Database, path: "/tables/" + escape(name.Table), missing: about(lake.ErrNoTable, name)}
}

// A restTable is the answer to a create, a load or a commit.
type restTable struct {
	MetadataLocation string          `json:"metadata-location"`
	Metadata         json.RawMessage `json:"metadata"`
	Config           map[string]string
	Credentials      []struct {
		Prefix string
		Config map[string]string
	} `json:"storage-credentials"`
}

// storageProperties adds to the table's configuration the keys with the longest matching prefix.
func (r restTable) storageProperties(location string) map[string]string {
	var best map[string]string
	longest := -1
	for _, credential := range r.Credentials {
		if len(credential.Prefix) > longest && strings.HasPrefix(location+"/", credential.Prefix) {
			best, longest = credential.Config, len(credential.Prefix)
		}
	}
	properties := map[string]string{}
	maps.Copy(properties, r.Config)
	maps.Copy(properties, best)
	return properties
}

// fetch makes a request that is answered with a table. A commit's answer has no keys, so it keeps
// the given store.
func (c *rest) fetch(ctx context.Context, name lake.Name, request restRequest, store storage.Store) (*lake.Table, error) {
	var reply restTable
	if err := c.do(ctx, request, &reply); err != nil {
		return nil, err
	}
	metadata, err := table.ParseMetadataBytes(reply.Metadata)
	if err != nil {
		return nil, fmt.Errorf("read the metadata of table %s: %w", name, err)
	}
	if store == nil {
		store = storage.Adapt(c.session.Load().store, storage.Config{
			Properties: reply.storageProperties(metadata.Location()),
			Refresh: func(ctx context.Context) (map[string]string, error) {
				var fresh restTable
				err := c.do(ctx, tableRequest(http.MethodGet, name), &fresh)
				return fresh.storageProperties(metadata.Location()), err
			},
		})
	}
	return &lake.Table{Name: name, Metadata: metadata, MetadataLocation: reply.MetadataLocation, Store: store, Catalog: c}, nil
}

func (c *rest) CreateTable(ctx context.Context, name lake.Name, definition lake.Definition) (*lake.Table, error) {
	properties, err := newProperties(definition)
	if err != nil {
		return nil, err
	}
	body := map[string]any{"name": name.Table, "schema": definition.Schema, "partition-spec": definition.Spec, "properties": properties}
	if definition.Location != "" {
		body["location"] = definition.Location
	}
	request := restRequest{
		method: http.MethodPost, database: name.Database, path: "/tables", body: body,
		missing: about(lake.ErrNoDatabase, name.Database), clash: about(lake.ErrTableExists, name),
	}
	created, err := c.fetch(ctx, name, request, nil)
	if !errors.Is(err, lake.ErrNoDatabase) {
		return created, err
	}
	if err := c.CreateDatabase(ctx, name.Database, nil); err != nil && !errors.Is(err, lake.ErrDatabaseExists) {
		return nil, err
	}
	return c.fetch(ctx, name, request, nil)
}

func (c *rest) LoadTable(ctx context.Context, name lake.Name) (*lake.Table, error) {
	return c.fetch(ctx, name, tableRequest(http.MethodGet, name), nil)
}

func (c *rest) DropTable(ctx context.Context, name lake.Name) error {
	request := tableRequest(http.MethodDelete, name)
	request.path += "?purgeRequested=true"
	return c.do(ctx, request, nil)
}

func (c *rest) RenameTable(ctx context.Context, from, to lake.Name) error {
	err := c.do(ctx, restRequest{
		method: http.MethodPost, path: "/tables/rename", clash: about(lake.ErrTableExists, to),
		body: map[string]any{"source": c.identifier(from), "destination": c.identifier(to)},
	}, nil)
	if refusal, ok := errors.AsType[*StatusError](err); ok && refusal.Status == http.StatusNotFound {
		if refusal.Type == "NoSuchNamespaceException" {
			return about(lake.ErrNoDatabase, to.Database)
		}
		return about(lake.ErrNoTable, from)
	}
	return err
}

func (c *rest) Commit(ctx context.Context, base *lake.Table, requirements []table.Requirement, updates []table.Update) (*lake.Table, error) {
	request := tableRequest(http.MethodPost, base.Name)
	request.clash = about(lake.ErrConflict, base.Name)
	request.body = map[string]any{
		"identifier":   c.identifier(base.Name),
		"requirements": append([]table.Requirement{}, requirements...),
		"updates":      append([]table.Update{}, updates...),
	}
	return c.fetch(ctx, base.Name, request, base.Store)
}
