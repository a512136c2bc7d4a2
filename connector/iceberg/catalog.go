// Package iceberg reads and writes Iceberg tables, with the options of Iceberg's Flink connector.
//
// The functions that take connector.Options ask for every key that they know and reach no service.
// The caller then calls Check on the options, and prefers its error, since a misspelt key is the
// likely cause of any other.
package iceberg

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/catalog"
	"github.com/frazil-dev/frazil/internal/storage"
)

// A Catalog is what CREATE CATALOG declares. Its owner closes it.
type Catalog struct {
	lake.Catalog
	// DefaultDatabase may not exist yet.
	DefaultDatabase string
}

// OpenCatalog reads the options of CREATE CATALOG.
func OpenCatalog(store storage.Store, options connector.Options) (Catalog, error) {
	if kind := options.Required("type"); !strings.EqualFold(kind, "iceberg") {
		options.Fail("type", "is '%s', but only 'iceberg' catalogs are supported", kind)
	}
	opened, err := openCatalog(store, options)
	return Catalog{opened, options.String("default-database", "default")}, err
}

// An Alias is what CREATE TABLE declares with 'connector' = 'iceberg'. Its owner closes the catalog.
type Alias struct {
	Catalog lake.Catalog
	Name    lake.Name
	Settings
}

// OpenAlias reads the options of a table with 'connector' = 'iceberg', with any hints laid over
// them. declared is the table's database and name in the script.
func OpenAlias(store storage.Store, options connector.Options, declared lake.Name) (Alias, error) {
	options.Accept("connector", "catalog-name", "default-database")
	options.Choice("type", "iceberg", "iceberg")
	refuseIfTrue(options, "use-dynamic-iceberg-sink", "the dynamic sink")
	alias := Alias{Name: lake.Name{
		Database: options.String("catalog-database", declared.Database),
		Table:    options.String("catalog-table", declared.Table),
	}}
	if alias.Name.Database == "" || alias.Name.Table == "" {
		options.Fail("catalog-database", "and 'catalog-table' may not be empty")
	}
	var err error
	alias.Catalog, err = openCatalog(store, options)
	alias.Settings = aliasSettings(options)
	if options.Err() != nil {
		return Alias{}, options.Err()
	}
	return alias, err
}

// LoadOrCreate returns a table, which it creates if it is missing.
func LoadOrCreate(ctx context.Context, in lake.Catalog, name lake.Name, definition lake.Definition) (*lake.Table, error) {
	t, err := in.LoadTable(ctx, name)
	if errors.Is(err, lake.ErrNoTable) {
		if t, err = in.CreateTable(ctx, name, definition); errors.Is(err, lake.ErrTableExists) {
			return in.LoadTable(ctx, name)
		}
	}
	return t, err
}

// catalogClasses gives the 'catalog-type' that each 'catalog-impl' stands for.
var catalogClasses = map[string]string{
	"org.apache.iceberg.hadoop.HadoopCatalog": "hadoop",
	"org.apache.iceberg.rest.RESTCatalog":     "rest",
	"org.apache.iceberg.hive.HiveCatalog":     "hive",
	"org.apache.iceberg.aws.glue.GlueCatalog": "glue",
	"org.apache.iceberg.jdbc.JdbcCatalog":     "jdbc",
	"org.apache.iceberg.nessie.NessieCatalog": "nessie",
}

func catalogType(options connector.Options) string {
	const supported = "the catalog types are 'hadoop' and 'rest'"
	key, kind := "catalog-type", strings.ToLower(options.String("catalog-type", ""))
	if class, ok := options.Lookup("catalog-impl"); ok {
		implied, known := catalogClasses[class]
		if !known {
			options.Fail("catalog-impl", "names the class %s, which is not supported; %s", class, supported)
		} else if kind != "" && kind != implied {
			options.Fail("catalog-impl", "contradicts 'catalog-type'; set only one")
		}
		key, kind = "catalog-impl", implied
	}
	switch kind {
	case "hadoop", "rest":
	case "":
		options.Fail(key, "is missing, which means a Hive catalog, and that is not supported; %s", supported)
	default:
		options.Fail(key, "asks for a %s catalog, which is not supported; %s", kind, supported)
	}
	return kind
}

func openCatalog(store storage.Store, options connector.Options) (lake.Catalog, error) {
	// Tables are never cached: every statement and every commit loads afresh.
	options.Accept("property-version", "cache-enabled", "cache.expiration-interval-ms", "cache.case-sensitive", "clients", "uri")
	kind, properties := catalogType(options), storageProperties(options)
	var base []string
	if levels := options.String("base-namespace", ""); levels != "" {
		base = strings.Split(levels, ".")
	}
	var opened lake.Catalog
	var err error
	switch kind {
	case "hadoop":
		warehouse := options.Required("warehouse")
		if inside := strings.Join(base, "/"); fs.ValidPath(inside) {
			warehouse = storage.Join(warehouse, inside)
		} else if base != nil {
			options.Fail("base-namespace", "must be names with dots between them")
		}
		if opened, err = catalog.Hadoop(storage.Adapt(store, storage.Config{Properties: properties}), warehouse); err != nil {
			options.Fail("warehouse", "cannot be used: %v", err)
		}
	case "rest":
		config := restConfig(options)
		config.BaseNamespace, config.Storage = base, properties
		if opened, err = catalog.REST(store, config); err != nil {
			options.Fail("uri", "cannot be used: %v", err)
		}
	default:
		// So that the refusal is not hidden behind a key of the refused catalog.
		if options.Has("catalog-type") || options.Has("catalog-impl") {
			options.All()
		}
		options.Accept("warehouse")
	}
	return opened, options.Err()
}

func storageProperties(options connector.Options) map[string]string {
	options.Choice("io-impl", "", "org.apache.iceberg.aws.s3.S3FileIO",
		"org.apache.iceberg.hadoop.HadoopFileIO", "org.apache.iceberg.io.ResolvingFileIO")
	options.Accept("fs.s3a.impl", "fs.s3a.connection.maximum", "s3.staging-dir", "s3.multipart.num-threads", "s3.multipart.part-size-bytes")
	options.Under("http-client.apache.").All()
	options.Accept("http-client.type")
	for _, key := range []string{"hadoop-conf-dir", "hive-conf-dir"} {
		if options.Has(key) {
			options.Fail(key, "is not supported; give S3 settings as options such as 's3.endpoint', or in the AWS variables")
		}
	}
	properties := map[string]string{}
	for _, key := range storage.PropertyKeys() {
		if value, ok := options.Lookup(key); ok {
			properties[key] = value
			if strings.Contains(key, "style") {
				options.Bool(key, false)
			}
		}
	}
	const hadoopEndpoint = "fs.s3a.endpoint"
	if address := properties[hadoopEndpoint]; !options.Bool("fs.s3a.connection.ssl.enabled", true) && address != "" && !strings.Contains(address, "://") {
		properties[hadoopEndpoint] = "http://" + address
	}
	return properties
}

func restConfig(options connector.Options) catalog.RESTConfig {
	options.Accept("token-refresh-enabled", "token-exchange-enabled", "token-expires-in-ms", "rest-metrics-reporting-enabled",
		"rest.client.connection-timeout-ms")
	options.Choice("rest.auth.type", "oauth2", "none", "oauth2")
	refuseIfTrue(options, "rest.sigv4-enabled", "SigV4 signing")
	config := catalog.RESTConfig{
		URI:             options.Required("uri"),
		Warehouse:       options.String("warehouse", ""),
		Prefix:          options.String("prefix", ""),
		Token:           options.String("token", ""),
		Credential:      options.String("credential", ""),
		TokenURI:        options.String("oauth2-server-uri", ""),
		Scope:           options.String("scope", ""),
		TokenParameters: url.Values{},
		Headers:         options.Under("header.").All(),
		Timeout:         time.Duration(options.Int("rest.client.socket-timeout-ms", 0)) * time.Millisecond,
	}
	for _, key := range []string{"audience", "resource"} {
		if value, ok := options.Lookup(key); ok {
			config.TokenParameters.Set(key, value)
		}
	}
	return config
}

func refuseIfTrue(options connector.Options, key, feature string) {
	if options.Bool(key, false) {
		options.Fail(key, "asks for %s, which is not supported", feature)
	}
}
