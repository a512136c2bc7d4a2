package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// mostResumes bounds the broken connections in a row that a stream outlives.
const mostResumes = 3

// An s3Stream reads a range of one version of an object. The SDK retries a request only until its
// reply starts, so the stream itself resumes a reply that breaks off or stalls.
type s3Stream struct {
	ctx context.Context
	object
	etag        *string
	offset, end int64 // an end of 0 is the object's

	body    io.ReadCloser
	cancel  context.CancelFunc
	resumes int
}

func (s *s3Stream) request() error {
	input := &s3.GetObjectInput{Bucket: &s.bucket, Key: &s.key, IfMatch: s.etag}
	if s.end > 0 {
		input.Range = aws.String(fmt.Sprintf("bytes=%d-%d", s.offset, s.end-1))
	} else if s.offset > 0 {
		input.Range = aws.String(fmt.Sprintf("bytes=%d-", s.offset))
	}
	ctx, cancel := context.WithCancel(s.ctx)
	reply, err := s.client.GetObject(ctx, input)
	if err == nil {
		s.body, s.cancel, s.etag = reply.Body, cancel, reply.ETag
		return nil
	}
	cancel()
	switch {
	case hasStatus(err, http.StatusRequestedRangeNotSatisfiable):
		s.body, s.cancel = http.NoBody, cancel
		return nil
	case hasStatus(err, http.StatusPreconditionFailed):
		err = errors.New("the object changed while it was being read")
	}
	return s.fail("read", err)
}

func (s *s3Stream) Read(p []byte) (int, error) {
	for {
		stall := time.AfterFunc(replyTimeout, s.cancel)
		n, err := s.body.Read(p)
		stall.Stop()
		s.offset += int64(n)
		switch {
		case n > 0:
			s.resumes = 0
			return n, nil
		case err == nil || errors.Is(err, io.EOF):
			return 0, err
		case s.resumes == mostResumes:
			return 0, s.fail("read", err)
		}
		s.resumes++
		_ = s.Close()
		if err := s.request(); err != nil {
			return 0, err
		}
	}
}

func (s *s3Stream) Close() error {
	defer s.cancel()
	return s.body.Close()
}

// An s3File makes one request for each read.
type s3File struct {
	ctx context.Context
	object
	etag *string
	size int64
}

func (f *s3File) Size() int64  { return f.size }
func (f *s3File) Close() error { return nil }

func (f *s3File) ReadAt(p []byte, offset int64) (n int, err error) {
	if end := min(offset+int64(len(p)), f.size); end > offset {
		stream := &s3Stream{ctx: f.ctx, object: f.object, etag: f.etag, offset: offset, end: end}
		if err := stream.request(); err != nil {
			return 0, err
		}
		defer stream.Close()
		n, err = io.ReadFull(stream, p[:end-offset])
	}
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// partSize is the most that a writer holds. At S3's 10,000 parts, it allows objects of 78 GiB.
const partSize = 8 << 20

// An s3Writer sends a small object in one request, and a large one part by part.
type s3Writer struct {
	ctx context.Context
	object
	buffer  []byte
	upload  *string
	parts   []s3types.CompletedPart
	err     error
	durable bool
}

func (w *s3Writer) Write(data []byte) (int, error) {
	written := 0
	for w.err == nil && written < len(data) {
		if len(w.buffer) == partSize {
			w.err = w.fail("write", w.sendPart())
			continue
		}
		n := min(len(data)-written, partSize-len(w.buffer))
		w.buffer = append(w.buffer, data[written:written+n]...)
		written += n
	}
	return written, w.err
}

func (w *s3Writer) sendPart() error {
	if w.upload == nil {
		started, err := w.client.CreateMultipartUpload(w.ctx, &s3.CreateMultipartUploadInput{Bucket: &w.bucket, Key: &w.key})
		if err != nil {
			return err
		}
		w.upload = started.UploadId
	}
	number := aws.Int32(int32(len(w.parts) + 1))
	part, err := w.client.UploadPart(w.ctx, &s3.UploadPartInput{
		Bucket: &w.bucket, Key: &w.key, UploadId: w.upload, PartNumber: number, Body: bytes.NewReader(w.buffer),
	})
	if err != nil {
		return err
	}
	w.parts, w.buffer = append(w.parts, s3types.CompletedPart{ETag: part.ETag, PartNumber: number}), w.buffer[:0]
	return nil
}

func (w *s3Writer) Close() error {
	if w.durable {
		return nil
	}
	if w.err == nil {
		w.err = w.finish()
	}
	w.buffer = nil
	if w.err != nil {
		return w.err
	}
	w.durable, w.err = true, fs.ErrClosed
	return nil
}

func (w *s3Writer) finish() error {
	if w.upload == nil {
		return w.put(w.ctx, w.buffer)
	}
	if err := w.sendPart(); err != nil {
		return w.fail("write", err)
	}
	_, err := w.client.CompleteMultipartUpload(w.ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &w.bucket, Key: &w.key, UploadId: w.upload, MultipartUpload: &s3types.CompletedMultipartUpload{Parts: w.parts},
	})
	return w.fail("write", err)
}

// abortTimeout bounds the clean-up of an upload, which runs even if the writer's context has ended.
const abortTimeout = 10 * time.Second

func (w *s3Writer) Abort() {
	if w.durable {
		return
	}
	if w.upload != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), abortTimeout)
		defer cancel()
		_, _ = w.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &w.bucket, Key: &w.key, UploadId: w.upload})
	}
	w.buffer, w.upload, w.err = nil, nil, fs.ErrClosed
}
