package iceberg_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/connector/iceberg"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/laketest"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/internal/storage/storagetest"
	"github.com/frazil-dev/frazil/types"
)

// withList reads key=value pairs.
func withList(text string) connector.Options {
	values := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		values[key] = value
	}
	return option.NewSet(values)
}

func wantOutcome(t *testing.T, options connector.Options, result any, err error, want string) {
	t.Helper()
	outcome := fmt.Sprint(result)
	if err := cmp.Or(options.Check(), err); err != nil {
		outcome = diag.Render(err)
	}
	if !strings.Contains(outcome, want) || strings.Contains(outcome, "hunter2") {
		t.Errorf("%v: got %s, want %s", options.All(), outcome, want)
	}
}

func TestAliasOptions(t *testing.T) {
	const hadoop = "connector=iceberg catalog-name=c catalog-type=hadoop warehouse=w "
	for text, want := range map[string]string{
		hadoop + "format-version=2 write.x.y=1 cache-enabled=false compression-codec=gzip":               "db.t map[format-version:2 write.x.y:1]",
		hadoop + "catalog-database=a catalog-table=b s3.access-key-id=k s3.secret-access-key=hunter2":    "a.b map[]",
		"catalog-impl=org.apache.iceberg.rest.RESTCatalog uri=http://127.0.0.1 token=hunter2 header.a=b": "db.t map[]",
		hadoop + "formt-version=2":                             "did you mean 'format-version'?",
		hadoop + "write.target-file-size-byte=2":               "did you mean 'write.target-file-size-bytes'?",
		hadoop + "owner=me":                                    "unknown option 'owner'",
		"catalog-type=hadoop warehose=w":                       "did you mean 'warehouse'?",
		"catalog-typ=hadoop warehouse=w":                       "did you mean 'catalog-type'?",
		"catalog-type=hadoop":                                  "'warehouse' is required",
		"catalog-type=hadoop warehouse=hdfs://nn/w":            "hdfs:// locations are not supported",
		"uri=thrift://h:9083 warehouse=w":                      "means a Hive catalog",
		"catalog-type=jdbc jdbc.password=hunter2":              "a jdbc catalog, which is not supported",
		"catalog-impl=org.apache.iceberg.aws.glue.GlueCatalog": "a glue catalog, which is not supported",
		"catalog-type=rest uri=me:hunter2@host":                "must be an http:// or https:// address",
		hadoop + "write.format.default=orc":                    "orc files, which are not supported",
		hadoop + "write-format=avro":                           "avro files, which are not supported",
		hadoop + "format-version=4":                            "must be one of 1, 2, 3",
		hadoop + "target-file-size-bytes=1mb":                  "must be a whole number",
		hadoop + "streaming=true":                              "a streaming read",
		hadoop + "tag=a snapshot-id=1":                         "cannot be combined",
		hadoop + "flink-maintenance.rewrite.enabled=true":      "flink-maintenance.rewrite.enabled",
	} {
		options := withList(text)
		alias, err := iceberg.OpenAlias(storage.New(storage.Config{}), options, lake.Name{Database: "db", Table: "t"})
		wantOutcome(t, options, fmt.Sprint(alias.Name, alias.Properties), err, want)
	}
}

func TestStoredOptions(t *testing.T) {
	for text, want := range map[string]string{
		"owner=me team.name=x location=/x target-file-size-bytes=5": "/xmap[owner:me team.name:x write.target-file-size-bytes:5]",
		"format_version=2":                    "did you mean 'format-version'?",
		"write.parquet.compresion-codec=gzip": "did you mean 'write.parquet.compression-codec'?",
		"s3.secret-access-key=hunter2":        "is a connection option",
		"db.password=hunter2":                 "is a connection option",
		"branch=b":                            "OPTIONS hint",
		"encryption.key-id=k":                 "encryption, which is not supported",
		"frazil.mark.p=x":                     "is not supported",
	} {
		options := withList(text)
		settings, err := iceberg.StoredSettings(options)
		wantOutcome(t, options, fmt.Sprint(settings.Location, settings.Properties), err, want)
	}
}

func TestWriteProperties(t *testing.T) {
	stored := map[string]string{"write.format.default": "orc", "write.upsert.enabled": "true"}
	for text, want := range map[string]string{
		"":                     "only Parquet",
		"write-format=PARQUET": "upserts",
		"write-format=parquet upsert-enabled=false compression-level=9": "write.parquet.compression-level:9",
	} {
		options := withList(text)
		properties, err := got(iceberg.ReadHints(options)).WriteProperties(stored)
		wantOutcome(t, options, properties, err, want)
	}
}

func TestNanosecondsNeedVersion3(t *testing.T) {
	_, err := iceberg.Settings{}.Define(rowType("ts", types.Sized(types.Timestamp, 9)), nil, nil)
	wantOutcome(t, withList(""), nil, err, "set 'format-version' = '3'")
}

func TestCatalogsFromOptions(t *testing.T) {
	named, rest := storagetest.NewS3(t), laketest.NewREST(t)
	storagetest.NewS3(t) // This one is the environment's, and must stay unused.
	for _, text := range []string{
		"catalog-type=hadoop warehouse=s3a://bucket/w base-namespace=a.b fs.s3a.connection.ssl.enabled=false fs.s3a.endpoint=" + strings.TrimPrefix(named.URL, "http://"),
		"catalog-type=REST io-impl=org.apache.iceberg.aws.s3.S3FileIO uri=" + rest.URL,
	} {
		options := withList("type=iceberg " + text)
		opened := got(iceberg.OpenCatalog(storage.New(storage.Config{}), options))
		created := got(iceberg.LoadOrCreate(t.Context(), opened, lake.Name{Database: opened.DefaultDatabase, Table: "t"}, got(iceberg.Settings{}.Define(onlyID, nil, nil))))
		wantOutcome(t, options, reading{row: onlyID}.rows(t, appendIDs(t, created, 1, 3)), opened.Close(), "[1 2]")
	}
	if objects, _ := named.Count(); objects == 0 {
		t.Error("nothing reached the endpoint in the options")
	}
}
