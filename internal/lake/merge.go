package lake

import (
	"context"
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"golang.org/x/sync/errgroup"

	"github.com/frazil-dev/frazil/internal/storage"
)

const (
	// defaultTierWidth stands in for Java's commit.manifest.min-count-to-merge of 100, which
	// suits a single tier.
	defaultTierWidth = 10
	// mostMerged bounds the manifests that one commit opens to catch up after other writers.
	mostMerged = 100
)

// A mergePolicy merges manifests in tiers: those of a tier have, within a factor of width, the
// same number of files. An entry is thus rewritten once a tier, and no commit reads more than
// targetSize bytes. A manifest of half that size is finished.
type mergePolicy struct {
	width      int
	targetSize int64
	// specID is the current spec. Others gain no more manifests, and are left alone.
	specID int32
}

// choose returns the manifests to merge now, oldest first, or none.
func (p mergePolicy) choose(manifests []iceberg.ManifestFile) []iceberg.ManifestFile {
	type tier struct {
		content iceberg.ManifestContent
		level   int
	}
	var tiers []tier
	members := map[tier][]iceberg.ManifestFile{}
	for _, m := range slices.Backward(manifests) {
		if m.PartitionSpecID() != p.specID || m.Length() >= p.targetSize/2 {
			continue
		}
		key := tier{content: m.ManifestContent()}
		for files := int(m.AddedDataFiles() + m.ExistingDataFiles()); files >= p.width; files /= p.width {
			key.level++
		}
		if members[key] == nil {
			tiers = append(tiers, key)
		}
		members[key] = append(members[key], m)
	}
	for _, key := range tiers {
		size := int64(0)
		for i, m := range members[key] {
			if size += m.Length(); size > p.targetSize || i == max(p.width, mostMerged) {
				return members[key][:i]
			}
		}
		if len(members[key]) >= p.width {
			return members[key]
		}
	}
	return nil
}

// merge returns the manifests that the draft inherits, after at most one merge.
func (d *Draft) merge(ctx context.Context, manifests []iceberg.ManifestFile) ([]iceberg.ManifestFile, error) {
	properties := d.table.Metadata.Properties()
	policy := mergePolicy{
		width:      max(2, properties.GetInt(table.ManifestMinMergeCountKey, defaultTierWidth)),
		targetSize: properties.GetInt64(table.ManifestTargetSizeBytesKey, table.ManifestTargetSizeBytesDefault),
		specID:     int32(d.table.Metadata.DefaultPartitionSpec()),
	}
	chosen := policy.choose(manifests)
	if len(chosen) == 0 || !properties.GetBool(table.ManifestMergeEnabledKey, true) {
		return manifests, nil
	}
	contents := make([][]byte, len(chosen))
	var group errgroup.Group
	group.SetLimit(storage.Fanout)
	for i, m := range chosen {
		group.Go(func() (err error) {
			contents[i], err = d.table.Store.Get(ctx, m.FilePath())
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	merged, err := d.writeManifest(ctx, policy.specID, chosen[0].ManifestContent(), func(w *iceberg.ManifestWriter) error {
		for i, m := range chosen {
			// The reader fills in what each entry inherited, row ids too, so that it stays as it was.
			for entry, err := range LiveEntries(m, contents[i], true) {
				if err == nil {
					err = w.Existing(entry)
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	manifests[slices.Index(manifests, chosen[0])] = merged
	return slices.DeleteFunc(manifests, func(m iceberg.ManifestFile) bool { return slices.Contains(chosen, m) }), nil
}
