package catalog_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/frazil-dev/frazil/internal/lake/catalog"
	"github.com/frazil-dev/frazil/internal/lake/laketest"
	"github.com/frazil-dev/frazil/internal/storage/storagetest"
)

func TestCommitIsSentOnce(t *testing.T) {
	server := laketest.NewREST(t)
	c := must(catalog.REST(newStore(), catalog.RESTConfig{URI: server.URL, Headers: map[string]string{"Idempotency-Key": "k"}}))
	defer c.Close()
	base := must(c.CreateTable(t.Context(), events, define()))
	for i, status := range []int{0, 307, 409, 500, 503} {
		var sent atomic.Int32
		server.InterceptCommits(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			sent.Add(1)
			next.ServeHTTP(httptest.NewRecorder(), r)
			if status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Location", r.URL.Path)
			laketest.Refuse(w, status, "lost")
		})
		if _, err := bump(t, laketest.Reload(t, base)); err == nil || sent.Load() != 1 {
			t.Errorf("status %d: sent %d times, %v", status, sent.Load(), err)
		}
		wantSnapshots(t, base, i+1)
		must(base.Manifests(t.Context(), laketest.Reload(t, base).Head("")))
	}
}

func TestRequestsTimeOut(t *testing.T) {
	server := laketest.NewREST(t)
	server.Intercept(func(http.ResponseWriter, *http.Request, http.Handler) { <-t.Context().Done() })
	c := must(catalog.REST(newStore(), catalog.RESTConfig{URI: server.URL, Timeout: time.Millisecond}))
	_, err := c.Databases(t.Context())
	if failure, ok := errors.AsType[net.Error](err); !ok || !failure.Timeout() {
		t.Errorf("got %v", err)
	}
}

func TestAuthentication(t *testing.T) {
	server := laketest.NewREST(t)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case r.Header.Get("Realm") != "north":
			laketest.Refuse(w, http.StatusBadRequest, "no realm")
		case r.URL.Path == "/v1/oauth/tokens" && r.FormValue("client_id")+r.FormValue("client_secret")+r.FormValue("scope") == "mehunter2all":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token": "issued", "token_type": "bearer", "expires_in": 3600}`)
		case r.Header.Get("Authorization") == "Bearer issued":
			next.ServeHTTP(w, r)
		default:
			laketest.Refuse(w, http.StatusUnauthorized, "bad "+r.Header.Get("Authorization")+r.FormValue("client_secret"))
		}
	})
	for _, config := range []catalog.RESTConfig{{Token: "issued"}, {Credential: "me:hunter2"}, {Token: "wrong-secret"}, {Credential: "me:wrong-secret"}} {
		config.URI, config.Scope, config.Headers = server.URL+"/", "all", map[string]string{"Realm": "north"}
		_, err := must(catalog.REST(newStore(), config)).Databases(t.Context())
		wrong := strings.Contains(config.Token+config.Credential, "wrong")
		if wrong != (err != nil) || wrong && (strings.Contains(err.Error(), "wrong-secret") || !strings.Contains(err.Error(), "401")) {
			t.Errorf("%s%s: %v", config.Token, config.Credential, err)
		}
	}
}

func TestVendedKeysAreUsedAndRenewed(t *testing.T) {
	s3, server := storagetest.NewS3(t), laketest.NewREST(t)
	var issued atomic.Int32
	server.Vend(func() map[string]string {
		return map[string]string{
			"s3.access-key-id": fmt.Sprint("vended", issued.Add(1)), "s3.secret-access-key": "s",
			"s3.session-token-expires-at-ms": fmt.Sprint(time.Now().UnixMilli() - 1),
		}
	})
	definition := define()
	definition.Location = "s3://bucket/events"
	created := must(server.Client(t).CreateTable(t.Context(), events, definition))
	var signature atomic.Value
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		signature.Store(r.Header.Get("Authorization"))
		next.ServeHTTP(w, r)
	})
	for _, key := range []string{"=vended2/", "=vended3/"} {
		must(created.Store.Get(t.Context(), created.MetadataLocation))
		if got := signature.Load().(string); !strings.Contains(got, key) {
			t.Errorf("signed as %s", got)
		}
	}
}
