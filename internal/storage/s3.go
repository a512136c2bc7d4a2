package storage

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
)

// s3Store is the Store for S3 and the servers that speak its protocol.
type s3Store struct {
	pool   *s3Pool
	client func() (*s3.Client, error)
}

func newS3Store(config Config, pool *s3Pool) *s3Store {
	return &s3Store{pool, sync.OnceValues(func() (*s3.Client, error) { return pool.newClient(config) })}
}

// An object is a parsed S3 location.
type object struct {
	client                *s3.Client
	location, bucket, key string
}

func parseS3(location string) (object, error) {
	if name := scheme(location); name != "s3" && name != "s3a" && name != "s3n" {
		return object{}, fmt.Errorf("%s:// locations are not supported; use a local path, file://, s3:// or s3a://", name)
	}
	_, rest, _ := strings.Cut(location, "://")
	bucket, key, _ := strings.Cut(rest, "/")
	if strings.Contains(bucket, "@") || strings.Contains(bucket, ":") {
		return object{}, errors.New("an S3 location may not hold keys or a port; give those as options or in the AWS variables")
	}
	if bucket == "" {
		return object{}, fmt.Errorf("%s names no bucket; write s3://bucket/path", location)
	}
	return object{location: location, bucket: bucket, key: key}, nil
}

func (s *s3Store) object(location string) (object, error) {
	o, err := parseS3(location)
	if err == nil {
		o.client, err = s.client()
	}
	return o, err
}

// fail names the object in an error, and makes a missing one match fs.ErrNotExist.
func (o object) fail(op string, err error) error {
	if err == nil {
		return nil
	}
	if reply, ok := errors.AsType[smithy.APIError](err); ok {
		switch reply.ErrorCode() {
		case "NoSuchKey", "NotFound":
			err = fs.ErrNotExist
		case "NoSuchBucket":
			err = fmt.Errorf("the bucket %s does not exist", o.bucket)
		}
	}
	return &fs.PathError{Op: op, Path: o.location, Err: err}
}

func hasStatus(err error, status int) bool {
	reply, ok := errors.AsType[*awshttp.ResponseError](err)
	return ok && reply.HTTPStatusCode() == status
}

func (s *s3Store) Get(ctx context.Context, location string) ([]byte, error) {
	body, err := s.Stream(ctx, location, 0)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

func (s *s3Store) Stream(ctx context.Context, location string, offset int64) (io.ReadCloser, error) {
	o, err := s.object(location)
	if err != nil {
		return nil, err
	}
	stream := &s3Stream{ctx: ctx, object: o, offset: offset}
	if err := stream.request(); err != nil {
		return nil, err
	}
	return stream, nil
}

func (s *s3Store) Open(ctx context.Context, location string) (File, error) {
	o, head, err := s.head(ctx, location)
	if err != nil {
		return nil, err
	}
	return &s3File{ctx, o, head.ETag, aws.ToInt64(head.ContentLength)}, nil
}

func (s *s3Store) Stat(ctx context.Context, location string) (Entry, error) {
	_, head, err := s.head(ctx, location)
	if err != nil {
		return Entry{}, err
	}
	return Entry{location, aws.ToInt64(head.ContentLength), aws.ToTime(head.LastModified)}, nil
}

func (s *s3Store) head(ctx context.Context, location string) (object, *s3.HeadObjectOutput, error) {
	o, err := s.object(location)
	if err != nil {
		return o, nil, err
	}
	if o.key == "" || strings.HasSuffix(o.key, "/") {
		return o, nil, errFolder(location)
	}
	head, err := o.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &o.bucket, Key: &o.key})
	if err == nil && strings.HasSuffix(aws.ToString(head.ContentType), "directory") {
		return o, nil, errFolder(location) // Servers that keep real folders answer for them.
	}
	return o, head, o.fail("stat", err)
}

func (s *s3Store) List(ctx context.Context, folder string) ([]Entry, error) {
	var entries []Entry
	err := s.list(ctx, folder, nil, func(prefix string, page *s3.ListObjectsV2Output) {
		for _, item := range page.Contents {
			key := aws.ToString(item.Key)
			if !strings.HasSuffix(key, "/") && !strings.HasPrefix(path.Base(key), scratchPrefix) {
				location := Join(folder, strings.TrimPrefix(key, prefix))
				entries = append(entries, Entry{location, aws.ToInt64(item.Size), aws.ToTime(item.LastModified)})
			}
		}
	})
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Location, b.Location) })
	return entries, err
}

func (s *s3Store) Folders(ctx context.Context, folder string) ([]string, error) {
	var names []string
	err := s.list(ctx, folder, aws.String("/"), func(prefix string, page *s3.ListObjectsV2Output) {
		for _, common := range page.CommonPrefixes {
			if name := strings.Trim(strings.TrimPrefix(aws.ToString(common.Prefix), prefix), "/"); name != "" {
				names = append(names, name)
			}
		}
	})
	slices.Sort(names)
	return names, err
}

func (s *s3Store) list(ctx context.Context, folder string, delimiter *string, visit func(prefix string, page *s3.ListObjectsV2Output)) error {
	o, err := s.object(Join(folder))
	if err != nil {
		return err
	}
	pages := s3.NewListObjectsV2Paginator(o.client, &s3.ListObjectsV2Input{Bucket: &o.bucket, Prefix: &o.key, Delimiter: delimiter})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return o.fail("list", err)
		}
		visit(o.key, page)
	}
	return nil
}

func (s *s3Store) Create(ctx context.Context, location string) (Writer, error) {
	o, err := s.object(location)
	if err != nil {
		return nil, err
	}
	return &s3Writer{ctx: ctx, object: o}, nil
}

func (s *s3Store) Put(ctx context.Context, location string, data []byte) error {
	o, err := s.object(location)
	if err != nil {
		return err
	}
	return o.put(ctx, data)
}

func (o object) put(ctx context.Context, data []byte) error {
	_, err := o.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &o.bucket, Key: &o.key, Body: bytes.NewReader(data)})
	return o.fail("write", err)
}

// writerTag is the user metadata that tells which call wrote an object.
const writerTag = "frazil-write"

func (s *s3Store) PutIfAbsent(ctx context.Context, location string, data []byte) error {
	o, err := s.object(location)
	if err != nil {
		return err
	}
	if err := s.requireConditions(ctx, o); err != nil {
		return err
	}
	tag := rand.Text()
	if err := o.putIfAbsent(ctx, data, tag); !hasStatus(err, http.StatusPreconditionFailed) {
		return o.fail("write", err)
	}
	// The SDK sends a request again if the reply is lost, so the object in the way may be ours.
	_, head, err := s.head(ctx, location)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return o.fail("write", errors.New("the object was there, and was then deleted"))
	case err != nil:
		return err
	case head.Metadata[writerTag] != tag:
		return o.fail("write", fs.ErrExist)
	}
	return nil
}

func (o object) putIfAbsent(ctx context.Context, data []byte, tag string) error {
	_, err := o.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &o.bucket, Key: &o.key, Body: bytes.NewReader(data),
		IfNoneMatch: aws.String("*"), Metadata: map[string]string{writerTag: tag},
	})
	return err
}

// requireConditions refuses a server that ignores If-None-Match, as older ones silently do. It
// finds out once for each bucket, by writing a scratch object twice beside o.
func (s *s3Store) requireConditions(ctx context.Context, o object) error {
	s.pool.probing.Lock()
	defer s.pool.probing.Unlock()
	server := aws.ToString(o.client.Options().BaseEndpoint) + "/" + o.bucket
	honoured, known := s.pool.conditional[server]
	if !known {
		probe := o
		probe.key = o.key[:strings.LastIndexByte(o.key, '/')+1] + scratchPrefix + rand.Text()
		err := probe.putIfAbsent(ctx, []byte{0}, "probe")
		if err == nil {
			err = probe.putIfAbsent(ctx, []byte{0}, "probe")
		}
		honoured = hasStatus(err, http.StatusPreconditionFailed)
		if err != nil && !honoured && !hasStatus(err, http.StatusNotImplemented) {
			return o.fail("write", err)
		}
		_ = probe.delete(ctx) // A probe that stays behind is never listed.
		s.pool.conditional[server] = honoured
	}
	if !honoured {
		return o.fail("write", errors.New("the S3 server does not honour conditional writes (If-None-Match), "+
			"so one writer could overwrite another's commit; upgrade it, or use a REST catalog and local checkpoints"))
	}
	return nil
}

func (s *s3Store) Delete(ctx context.Context, location string) error {
	o, err := s.object(location)
	if err != nil {
		return err
	}
	return o.delete(ctx)
}

func (o object) delete(ctx context.Context) error {
	_, err := o.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &o.bucket, Key: &o.key})
	if err = o.fail("delete", err); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
