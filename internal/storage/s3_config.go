package storage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
)

// Iceberg's names for the S3 settings.
const (
	endpoint        = "s3.endpoint"
	accessKeyID     = "s3.access-key-id"
	secretAccessKey = "s3.secret-access-key"
	sessionToken    = "s3.session-token"
	sessionExpiry   = "s3.session-token-expires-at-ms"
	pathStyle       = "s3.path-style-access"
	region          = "client.region"
)

// synonyms gives the names that Hadoop, Flink and PyIceberg have for the same settings.
var synonyms = map[string][]string{
	endpoint:        {"fs.s3a.endpoint"},
	accessKeyID:     {"fs.s3a.access.key", "s3.access-key", "s3.access.key"},
	secretAccessKey: {"fs.s3a.secret.key", "s3.secret-key", "s3.secret.key"},
	sessionToken:    {"fs.s3a.session.token"},
	sessionExpiry:   nil,
	pathStyle:       {"fs.s3a.path.style.access", "s3.path.style.access"},
	region:          {"s3.region", "fs.s3a.endpoint.region"},
}

// PropertyKeys lists the keys that Config.Properties understands.
func PropertyKeys() []string {
	keys := slices.Collect(maps.Keys(synonyms))
	for _, others := range synonyms {
		keys = append(keys, others...)
	}
	slices.Sort(keys)
	return keys
}

func canonicalProperties(properties map[string]string) map[string]string {
	canonical := map[string]string{}
	for key, others := range synonyms {
		value := properties[key]
		for _, other := range others {
			value = cmp.Or(value, properties[other])
		}
		if value = strings.TrimSpace(value); value != "" {
			canonical[key] = value
		}
	}
	return canonical
}

const (
	replyTimeout    = time.Minute
	idleConnections = 64
)

// An s3Pool is what a Store shares with its variants: the environment's settings, connections,
// and what is known of each server.
type s3Pool struct {
	environment func() (aws.Config, error)

	probing     sync.Mutex
	conditional map[string]bool // by endpoint and bucket: whether If-None-Match is honoured
}

func newS3Pool() *s3Pool {
	return &s3Pool{environment: sync.OnceValues(loadEnvironment), conditional: map[string]bool{}}
}

func loadEnvironment() (aws.Config, error) {
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.ResponseHeaderTimeout, t.MaxIdleConnsPerHost = replyTimeout, idleConnections
	})
	config, err := awsconfig.LoadDefaultConfig(context.Background(),
		awsconfig.WithHTTPClient(client), awsconfig.WithLogger(logging.Nop{}))
	if err != nil {
		return config, err
	}
	// Each S3 client would otherwise get a copy of a buildable client, with connections of its own.
	if buildable, ok := config.HTTPClient.(*awshttp.BuildableClient); ok {
		config.HTTPClient = buildable.Freeze()
	}
	return config, nil
}

func (p *s3Pool) newClient(config Config) (*s3.Client, error) {
	environment, err := p.environment()
	if err != nil {
		return nil, fmt.Errorf("read the AWS configuration: %w", err)
	}
	properties := config.Properties
	if (properties[accessKeyID] == "") != (properties[secretAccessKey] == "") {
		return nil, fmt.Errorf("'%s' and '%s' must be set together", accessKeyID, secretAccessKey)
	}
	usePaths, err := strconv.ParseBool(cmp.Or(properties[pathStyle], "true"))
	if err != nil {
		return nil, fmt.Errorf("'%s' must be true or false", pathStyle)
	}
	return s3.NewFromConfig(environment, func(o *s3.Options) {
		o.Region = cmp.Or(properties[region], o.Region, "us-east-1")
		if address := properties[endpoint]; address != "" {
			if !strings.Contains(address, "://") {
				address = "https://" + address
			}
			o.BaseEndpoint = &address
		}
		o.UsePathStyle = usePaths && (o.BaseEndpoint != nil || properties[pathStyle] != "")
		if properties[accessKeyID] != "" {
			o.Credentials = aws.NewCredentialsCache(&givenKeys{properties: properties, refresh: config.Refresh})
		}
		// Many S3-compatible servers refuse the checksum trailers that the SDK would add.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Retryer = retry.AddWithErrorCodes(cmp.Or[aws.Retryer](o.Retryer, retry.NewStandard()), "ConditionalRequestConflict")
	}), nil
}

// givenKeys provides the keys in a Config. The cache around it makes one call at a time.
type givenKeys struct {
	properties map[string]string
	refresh    func(context.Context) (map[string]string, error)
	used       bool
}

// longestHeadStart is the most that keys are renewed ahead of their expiry.
const longestHeadStart = 5 * time.Minute

func (k *givenKeys) Retrieve(ctx context.Context) (aws.Credentials, error) {
	if expiry, ok := k.expiry(); ok && (k.used || time.Now().After(expiry)) {
		fresh, err := k.refresh(ctx)
		if err != nil {
			return aws.Credentials{}, fmt.Errorf("renew the storage keys: %w", err)
		}
		k.properties = canonicalProperties(fresh)
	}
	k.used = true
	expiry, expires := k.expiry()
	return aws.Credentials{
		AccessKeyID:     k.properties[accessKeyID],
		SecretAccessKey: k.properties[secretAccessKey],
		SessionToken:    k.properties[sessionToken],
		CanExpire:       expires,
		Expires:         expiry.Add(-min(time.Until(expiry)/2, longestHeadStart)),
	}, nil
}

// expiry returns when the keys end, if they do and can be renewed.
func (k *givenKeys) expiry() (time.Time, bool) {
	millis, err := strconv.ParseInt(k.properties[sessionExpiry], 10, 64)
	return time.UnixMilli(millis), err == nil && k.refresh != nil
}
