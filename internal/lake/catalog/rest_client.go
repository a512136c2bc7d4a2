package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	defaultTimeout = time.Minute
	readAttempts   = 3
	// longestReply is far above the metadata of any table that can still be committed to.
	longestReply = 1 << 30
)

// A restClient makes authenticated JSON requests. It sends a request that changes something at
// most once, and follows no redirect, which would resend it or hand its headers to another host.
type restClient struct {
	http    *http.Client
	tokens  oauth2.TokenSource // nil for none
	secrets []string
}

func newRESTClient(config RESTConfig, host string) *restClient {
	c := &restClient{http: &http.Client{
		Transport:     headerTransport{http.DefaultTransport.(*http.Transport).Clone(), host, config.Headers},
		Timeout:       cmp.Or(config.Timeout, defaultTimeout),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	id, secret, found := strings.Cut(config.Credential, ":")
	if !found {
		id, secret = "", id
	}
	c.secrets = []string{config.Token, secret}
	for _, value := range config.Headers {
		c.secrets = append(c.secrets, value)
	}
	switch {
	case config.Credential != "":
		flow := clientcredentials.Config{
			ClientID: id, ClientSecret: secret, Scopes: []string{cmp.Or(config.Scope, "catalog")},
			TokenURL: cmp.Or(config.TokenURI, config.URI+"/v1/oauth/tokens"), AuthStyle: oauth2.AuthStyleInParams,
			EndpointParams: config.TokenParameters,
		}
		c.tokens = flow.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, c.http))
	case config.Token != "":
		c.tokens = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: config.Token})
	}
	return c
}

// A headerTransport adds headers to the requests for one host, those for tokens among them.
type headerTransport struct {
	*http.Transport
	host    string
	headers map[string]string
}

func (t headerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Host == t.host {
		request = request.Clone(request.Context())
		for name, value := range t.headers {
			request.Header.Set(name, value)
		}
	}
	return t.Transport.RoundTrip(request)
}

// A StatusError is a REST catalog's refusal.
type StatusError struct {
	Status int
	// Type is the server's name for the error, such as NoSuchTableException.
	Type    string
	Message string
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("the REST catalog answered %d %s", e.Status, http.StatusText(e.Status))
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

// HTTPStatusCode returns Status, as the errors of S3 do.
func (e *StatusError) HTTPStatusCode() int { return e.Status }

// Temporary reports whether the same request may succeed later.
func (e *StatusError) Temporary() bool {
	return e.Status >= http.StatusInternalServerError || e.Status == http.StatusTooManyRequests || e.Status == http.StatusRequestTimeout
}

// call sends body, if any, and decodes the answer into reply, if any.
func (c *restClient) call(ctx context.Context, method, address string, body, reply any) error {
	if method != http.MethodGet {
		return c.send(ctx, method, address, body, reply)
	}
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval = 50 * time.Millisecond
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := c.send(ctx, method, address, nil, reply)
		if refusal, ok := errors.AsType[*StatusError](err); ok && !refusal.Temporary() {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pause), backoff.WithMaxTries(readAttempts))
	return err
}

func (c *restClient) send(ctx context.Context, method, address string, body, reply any) error {
	var payload []byte
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	request.GetBody = nil // Without it, net/http cannot replay a body.
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "frazil")
	request.Header.Set("X-Iceberg-Access-Delegation", "vended-credentials")
	if err := c.authorize(request); err != nil {
		return err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("reach the REST catalog: %w", err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, longestReply))
	if err != nil {
		return fmt.Errorf("read the REST catalog's answer: %w", err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		var answer struct {
			Error struct{ Type, Message string }
		}
		_ = json.Unmarshal(data, &answer) // A proxy's error page has only its status to give.
		return &StatusError{response.StatusCode, answer.Error.Type, c.redact(answer.Error.Message, request)}
	}
	if reply == nil {
		return nil
	}
	if err := json.Unmarshal(data, reply); err != nil {
		return fmt.Errorf("%s did not answer as an Iceberg REST catalog: %w", request.URL.Redacted(), err)
	}
	return nil
}

func (c *restClient) authorize(request *http.Request) error {
	if c.tokens == nil {
		return nil
	}
	token, err := c.tokens.Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return &StatusError{Status: refusal.Response.StatusCode, Message: c.redact("no token was given for 'credential' "+refusal.ErrorCode, request)}
	} else if err != nil {
		return fmt.Errorf("get a token for the REST catalog: %w", err)
	}
	request.Header.Set("Authorization", "Bearer "+token.AccessToken)
	return nil
}

// shortestSecret keeps a header such as "1" from being blotted out of every message.
const shortestSecret = 4

// redact hides the secrets that a server repeats in its message.
func (c *restClient) redact(message string, request *http.Request) string {
	for _, secret := range append([]string{strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")}, c.secrets...) {
		if len(secret) >= shortestSecret {
			message = strings.ReplaceAll(message, secret, "***")
		}
	}
	return strings.TrimSpace(message)
}
