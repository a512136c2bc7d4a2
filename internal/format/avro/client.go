package avro

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/frazil-dev/frazil/internal/javatls"
	"github.com/frazil-dev/frazil/internal/option"
)

// idleProperties are those that change nothing in Flink's use of the Java client, or nothing here.
var idleProperties = []string{
	"auto.register.schemas", "use.latest.version", "latest.compatibility.strict", "specific.avro.reader",
	"max.schemas.per.subject", "key.subject.name.strategy", "value.subject.name.strategy", "schema.registry.url",
	"max.retries", "retries.wait.ms", "retries.max.wait.ms", "ssl.protocol", "schema.registry.ssl.protocol",
}

// newRegistry reads the options that say how to reach the registry. It makes no request.
func newRegistry(options option.Set) (*registry, error) {
	options.Under("properties.").Accept(idleProperties...)
	addresses, inURL := readURLs(options)
	headers := readAuthorization(options, inURL)
	for property, header := range map[string]string{
		"bearer.auth.logical.cluster": "Target-Sr-Cluster", "bearer.auth.identity.pool.id": "Confluent-Identity-Pool-Id",
	} {
		if text := options.String(propertyKey(options, property), ""); text != "" {
			headers.Set(header, text)
		}
	}
	r := &registry{address: strings.Join(addresses, ","), patience: options.Duration("retry-timeout", 30*time.Second)}
	transport := readTransport(options)
	var err error
	if transport.TLSClientConfig, err = readTLS(options); options.Err() != nil {
		return nil, options.Err()
	} else if err != nil {
		return nil, err
	}
	r.client, err = sr.NewClient(sr.URLs(addresses...), sr.UserAgent("frazil"), sr.HTTPClient(&http.Client{Transport: transport}),
		sr.PreReq(func(request *http.Request) error {
			for name, values := range headers {
				request.Header[name] = values
			}
			return nil
		}))
	return r, err
}

// propertyKey returns the key of a property of the Java client, which has two spellings. The
// format's own option for it, if any, comes before them.
func propertyKey(options option.Set, property string, own ...string) string {
	return spelling(options, append(own, "properties."+property, "properties.schema.registry."+property)...)
}

// readURLs returns the registry's URLs, and apart from them any credentials that they hold.
func readURLs(options option.Set) (addresses []string, user *url.Userinfo) {
	key := spelling(options, "url", "schema-registry.url")
	for text := range strings.SplitSeq(options.Required(key), ",") {
		address, err := url.Parse(strings.TrimSpace(text))
		// An '@' after the host is a password that was not escaped.
		if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" ||
			strings.Contains(address.Path, "@") || address.RawQuery+address.Fragment != "" {
			options.Fail(key, "must be a URL such as 'https://registry:8081', or several with commas between")
			return nil, nil
		}
		if address.User != nil {
			user, address.User = address.User, nil
		}
		addresses = append(addresses, address.String())
	}
	return addresses, user
}

func readAuthorization(options option.Set, inURL *url.Userinfo) http.Header {
	basicKey := propertyKey(options, "basic.auth.credentials.source", "basic-auth.credentials-source")
	userKey := propertyKey(options, "basic.auth.user.info", "basic-auth.user-info")
	bearerKey := propertyKey(options, "bearer.auth.credentials.source", "bearer-auth.credentials-source")
	tokenKey := propertyKey(options, "bearer.auth.token", "bearer-auth.token")
	source := options.Choice(basicKey, "", "URL", "USER_INFO")
	request := http.Request{Header: http.Header{}}
	if source == "USER_INFO" || options.Has(userKey) && (source == "" || inURL == nil) {
		user, password, ok := strings.Cut(options.Required(userKey), ":")
		if !ok {
			options.Fail(userKey, "must be a user and a password with ':' between")
		}
		request.SetBasicAuth(user, password)
	} else if inURL != nil {
		password, _ := inURL.Password()
		request.SetBasicAuth(inURL.Username(), password)
	}
	if options.Choice(bearerKey, "", "STATIC_TOKEN") != "" || options.Has(tokenKey) {
		if len(request.Header) > 0 {
			options.Fail(tokenKey, "cannot be used together with a user and password")
		}
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(options.Required(tokenKey)))
	}
	return request.Header
}

func readTransport(options option.Set) *http.Transport {
	timeout := func(property string) time.Duration {
		return time.Duration(options.Int(propertyKey(options, property), 10_000)) * time.Millisecond
	}
	connect := timeout("http.connect.timeout.ms")
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connect}).DialContext,
		TLSHandshakeTimeout: connect, ResponseHeaderTimeout: timeout("http.read.timeout.ms"), IdleConnTimeout: 10 * time.Second,
	}
	portKey := propertyKey(options, "proxy.port")
	if host := options.String(propertyKey(options, "proxy.host"), ""); host != "" {
		transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: net.JoinHostPort(host, options.Required(portKey))})
	}
	return transport
}

// readTLS gathers the ssl options under their shortest spelling, and reads them.
func readTLS(options option.Set) (*tls.Config, error) {
	gathered := map[string]string{}
	for _, key := range javatls.Keys {
		if text, ok := options.Lookup(propertyKey(options, key, key)); ok {
			gathered[options.Key(key)] = text
		}
	}
	properties := option.NewSet(gathered).Under(options.Key(""))
	config := javatls.Read(properties)
	return config, properties.Err()
}
