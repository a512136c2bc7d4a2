// Package storagetest holds stand-ins for storage, for tests.
package storagetest

import (
	"bytes"
	"crypto/rand"
	"encoding/xml"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Bucket is the one bucket that an S3 server has.
const Bucket = "bucket"

// pageSize is small, so that tests meet listings of several pages.
const pageSize = 3

// An S3 is an in-memory S3 server on loopback. It checks no signatures.
type S3 struct {
	URL string

	mu      sync.Mutex
	objects map[string]object
	uploads map[string]map[int][]byte
	hook    Hook
}

// A Hook takes each request in the server's place, and may pass it on to next.
type Hook func(w http.ResponseWriter, r *http.Request, next http.Handler)

type object struct {
	data     []byte
	metadata http.Header
	modified time.Time
}

// NewS3 starts a server that lasts as long as the test, and points the AWS variables at it.
func NewS3(t testing.TB) *S3 {
	s := &S3{objects: map[string]object{}, uploads: map[string]map[int][]byte{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		hook := s.hook
		s.mu.Unlock()
		if hook != nil {
			hook(w, r, http.HandlerFunc(s.serve))
		} else {
			s.serve(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": s.URL, "AWS_ENDPOINT_URL_S3": s.URL, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "test-key", "AWS_SECRET_ACCESS_KEY": "test-secret", "AWS_SESSION_TOKEN": "",
		"AWS_REGION": "", "AWS_DEFAULT_REGION": "", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	return s
}

// Intercept sets the hook for later requests. Nil removes it.
func (s *S3) Intercept(hook Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// Count returns the number of objects, and of multipart uploads that are under way.
func (s *S3) Count() (objects, uploads int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.objects), len(s.uploads)
}

func (s *S3) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
	query := r.URL.Query()
	s.mu.Lock()
	stored, exists := s.objects[key]
	if exists && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
		s.mu.Unlock()
		maps.Copy(w.Header(), stored.metadata)
		http.ServeContent(w, r, "", stored.modified, bytes.NewReader(stored.data))
		return
	}
	defer s.mu.Unlock()
	switch {
	case err != nil:
		refuse(w, http.StatusBadRequest, "IncompleteBody")
	case bucket != Bucket:
		refuse(w, http.StatusNotFound, "NoSuchBucket")
	case query.Has("list-type"):
		s.list(w, query)
	case query.Has("uploads") || query.Has("uploadId"):
		s.multipart(w, r, key, body)
	case r.Method == http.MethodPut && exists && r.Header.Get("If-None-Match") == "*":
		refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
	case r.Method == http.MethodPut && r.Header.Get("X-Amz-Copy-Source") != "":
		from, _ := url.PathUnescape(r.Header.Get("X-Amz-Copy-Source"))
		if source, ok := s.objects[strings.TrimPrefix(from, Bucket+"/")]; ok {
			s.store(key, source.data, source.metadata)
			fmt.Fprint(w, "<CopyObjectResult></CopyObjectResult>")
		} else {
			refuse(w, http.StatusNotFound, "NoSuchKey")
		}
	case r.Method == http.MethodPut:
		s.store(key, body, r.Header)
	case r.Method == http.MethodDelete:
		delete(s.objects, key)
		w.WriteHeader(http.StatusNoContent)
	default:
		refuse(w, http.StatusNotFound, "NoSuchKey")
	}
}

func (s *S3) store(key string, data []byte, request http.Header) {
	metadata := http.Header{"Etag": {fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE(data))}}
	for name, values := range request {
		if strings.HasPrefix(name, "X-Amz-Meta-") {
			metadata[name] = values
		}
	}
	s.objects[key] = object{data, metadata, time.Now()}
}

func (s *S3) multipart(w http.ResponseWriter, r *http.Request, key string, body []byte) {
	id := r.URL.Query().Get("uploadId")
	parts := s.uploads[id]
	switch {
	case id == "":
		id = rand.Text()
		s.uploads[id] = map[int][]byte{}
		fmt.Fprintf(w, "<InitiateMultipartUploadResult><UploadId>%s</UploadId></InitiateMultipartUploadResult>", id)
	case parts == nil:
		refuse(w, http.StatusNotFound, "NoSuchUpload")
	case r.Method == http.MethodPut:
		number, _ := strconv.Atoi(r.URL.Query().Get("partNumber"))
		parts[number] = body
		w.Header().Set("Etag", `"part"`)
	case r.Method == http.MethodPost:
		var data []byte
		for _, number := range slices.Sorted(maps.Keys(parts)) {
			data = append(data, parts[number]...)
		}
		s.store(key, data, nil)
		delete(s.uploads, id)
		fmt.Fprint(w, "<CompleteMultipartUploadResult></CompleteMultipartUploadResult>")
	default:
		delete(s.uploads, id)
		w.WriteHeader(http.StatusNoContent)
	}
}

func (s *S3) list(w http.ResponseWriter, query url.Values) {
	type item struct {
		Key          string
		Size         int
		LastModified time.Time
	}
	type folder struct{ Prefix string }
	var page struct {
		XMLName               xml.Name `xml:"ListBucketResult"`
		IsTruncated           bool
		NextContinuationToken string
		Contents              []item
		CommonPrefixes        []folder
	}
	prefix, last := query.Get("prefix"), query.Get("continuation-token")
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		rest, inside := strings.CutPrefix(key, prefix)
		first, _, nested := strings.Cut(rest, "/")
		if nested = nested && query.Get("delimiter") == "/"; nested {
			key = prefix + first + "/"
		}
		if !inside || key <= last {
			continue
		}
		if len(page.Contents)+len(page.CommonPrefixes) == pageSize {
			page.IsTruncated, page.NextContinuationToken = true, last
			break
		}
		if last = key; nested {
			page.CommonPrefixes = append(page.CommonPrefixes, folder{key})
		} else {
			page.Contents = append(page.Contents, item{key, len(s.objects[key].data), s.objects[key].modified.UTC()})
		}
	}
	_ = xml.NewEncoder(w).Encode(page)
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}
