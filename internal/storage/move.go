package storage

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// MaxMoveSize is the size of the largest object that every Store can move.
const MaxMoveSize = 5 << 30

func (r *router) Move(ctx context.Context, from, to string) error {
	return r.route(from).Move(ctx, from, to)
}

func (l local) Move(ctx context.Context, from, to string) error {
	source, err := resolve(ctx, from)
	if err != nil {
		return err
	}
	target, err := LocalPath(to)
	if err != nil {
		return err
	}
	if err = os.Rename(source, target); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(source); err != nil {
			return err
		}
		if err = l.makeFolder(filepath.Dir(target)); err == nil {
			err = os.Rename(source, target)
		}
	}
	if err != nil {
		return err
	}
	return syncName(target)
}

func (s *s3Store) Move(ctx context.Context, from, to string) error {
	source, err := s.object(from)
	if err != nil {
		return err
	}
	target, err := s.object(to)
	if err != nil {
		return err
	}
	escaped := strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(source.bucket + "/" + source.key))
	// Servers disagree on the error for a copy of nothing.
	if _, _, err := s.head(ctx, from); err != nil {
		return err
	}
	_, err = source.client.CopyObject(ctx, &s3.CopyObjectInput{Bucket: &target.bucket, Key: &target.key, CopySource: aws.String(escaped)})
	if err != nil {
		return source.fail("move", err)
	}
	return source.delete(ctx)
}
