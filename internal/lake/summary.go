package lake

import (
	"fmt"
	"maps"
	"strconv"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
)

// appendSummary counts as Java does: an added- counter only if it is not zero, and a total- one
// only if the parent has it.
func appendSummary(parent *table.Snapshot, change Append) *table.Summary {
	added := map[string]int64{"data-files": 0, "records": 0, "files-size": 0, "delete-files": 0, "position-deletes": 0, "equality-deletes": 0}
	partitions := map[string]bool{}
	for _, file := range change.Files {
		added["data-files"]++
		added["records"] += file.Count()
		added["files-size"] += file.FileSizeBytes()
		partitions[fmt.Sprintf("%d %#v", file.SpecID(), file.Partition())] = true
	}
	summary := iceberg.Properties{"engine-name": "frazil"}
	maps.Copy(summary, change.Summary)
	summary["changed-partition-count"] = strconv.Itoa(len(partitions))
	for name, count := range added {
		if count > 0 {
			summary["added-"+name] = strconv.FormatInt(count, 10)
		}
		if before, known := total(parent, name); known {
			summary["total-"+name] = strconv.FormatInt(before+count, 10)
		}
	}
	return &table.Summary{Operation: table.OpAppend, Properties: summary}
}

func total(snapshot *table.Snapshot, name string) (count int64, known bool) {
	if snapshot == nil || snapshot.Summary == nil {
		return 0, snapshot == nil
	}
	count, err := strconv.ParseInt(snapshot.Summary.Properties["total-"+name], 10, 64)
	return count, err == nil
}
