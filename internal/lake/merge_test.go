package lake

import (
	"slices"
	"testing"

	"github.com/apache/iceberg-go"
)

func TestMergeWorkAndManifestCountLevelOff(t *testing.T) {
	const commits, header, entrySize = 5000, 4000, 60
	policy := mergePolicy{width: defaultTierWidth, targetSize: 8 << 20}
	manifest := func(files int32) iceberg.ManifestFile {
		return iceberg.NewManifestFile(2, "m", header+entrySize*int64(files), 0, 1).AddedFiles(files).Build()
	}
	for _, perCommit := range []int32{1, 37, 1000} {
		var manifests []iceberg.ManifestFile
		rewritten := int32(0)
		for commit := range int64(commits) {
			if chosen := policy.choose(manifests); chosen != nil {
				files, size := int32(0), int64(0)
				for _, m := range chosen {
					files, size = files+m.AddedDataFiles(), size+m.Length()
				}
				if len(chosen) < 2 || size > policy.targetSize {
					t.Fatalf("%d files a commit: merged %d manifests of %d bytes", perCommit, len(chosen), size)
				}
				manifests[slices.Index(manifests, chosen[0])] = manifest(files)
				manifests = slices.DeleteFunc(manifests, func(m iceberg.ManifestFile) bool { return slices.Contains(chosen, m) })
				rewritten += files
			}
			manifests = slices.Insert(manifests, 0, manifest(perCommit))
			if full := commit * int64(perCommit) * entrySize / (policy.targetSize / 2); int64(len(manifests)) > full+4*defaultTierWidth {
				t.Fatalf("%d files a commit: %d manifests after %d commits", perCommit, len(manifests), commit)
			}
		}
		if times := rewritten / (commits * perCommit); times > 4 {
			t.Errorf("%d files a commit: each entry was rewritten %d times", perCommit, times)
		}
	}
}
