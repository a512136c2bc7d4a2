package session

import (
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/frazil-dev/frazil/internal/checkpoint"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/internal/value"
)

const (
	defaultInterval  = 10 * time.Second
	defaultMemory    = 48 << 20
	defaultBatchSize = 2048
	maxWorkers       = 256

	streamingMode, batchMode, automaticMode = "streaming", "batch", "automatic"
)

// settings are the values of SET that mean something here.
type settings struct {
	interval        time.Duration
	checkpointDir   string
	mode            string
	workers         int
	pipelineName    string
	zone            *value.TimeZone
	strict          bool
	memory          int64
	batchSize       int
	tempDir         string
	afterRollback   string
	errorsPolicy    string
	dropNulls       bool
	waitForInsert   bool
	repeatedChanges bool
	storage         map[string]string
}

// parseSettings accepts a setting that it does not know as one of Flink's, unless the key is ours
// or is a slip of the finger away from one that matters.
func parseSettings(values map[string]string) (settings, error) {
	set := option.NewSet(values)
	s := settings{
		interval:      set.Duration("execution.checkpointing.interval", defaultInterval),
		checkpointDir: set.String("execution.checkpointing.dir", set.String("state.checkpoints.dir", "")),
		mode:          set.Choice("execution.runtime-mode", streamingMode, streamingMode, batchMode, automaticMode),
		pipelineName:  set.String("pipeline.name", ""),
		strict:        set.Bool("frazil.strict", true),
		memory:        set.Size("frazil.memory", defaultMemory),
		batchSize:     int(set.Int("frazil.batch-size", defaultBatchSize)),
		afterRollback: set.Choice(checkpoint.RollbackSetting, checkpoint.RollbackStop,
			checkpoint.RollbackStop, checkpoint.RollbackReplay, checkpoint.RollbackContinue),
		errorsPolicy:    readPolicy(set),
		dropNulls:       set.Choice("table.exec.sink.not-null-enforcer", "ERROR", "ERROR", "DROP") == "DROP",
		repeatedChanges: set.Bool("table.exec.source.cdc-events-duplicate", false),
		waitForInsert:   set.Bool("table.dml-sync", false),
		tempDir:         strings.Split(set.String("io.tmp.dirs", ""), ",")[0],
		storage:         map[string]string{},
	}

	// Flink's parallelism counts the slots of a cluster; more workers than cores only cost memory.
	s.workers = runtime.GOMAXPROCS(0)
	for _, key := range []string{"parallelism.default", "table.exec.resource.default-parallelism"} {
		if workers := set.Int(key, -1); workers > 0 {
			s.workers = int(min(workers, maxWorkers))
		} else if workers != -1 {
			set.Fail(key, "must be at least 1")
		}
	}
	if s.interval < 10*time.Millisecond {
		set.Fail("execution.checkpointing.interval", "must be at least 10 ms")
	}
	if s.memory < 1<<20 {
		set.Fail("frazil.memory", "must be at least 1 mb")
	}
	if s.batchSize < 1 || s.batchSize > 1<<16 {
		set.Fail("frazil.batch-size", "must be from 1 to 65536")
	}
	if zone := set.String("table.local-time-zone", "default"); zone == "default" {
		s.zone = value.LocalZone()
	} else if named, err := value.Zone(zone); err != nil {
		set.Fail("table.local-time-zone", "is wrong: %v", err)
	} else {
		s.zone = named
	}
	for _, key := range storage.PropertyKeys() {
		for _, spelling := range flinkSpellings(key) {
			if text, ok := set.Lookup(spelling); ok {
				s.storage[key] = text
			}
		}
	}
	refuseUnsupported(set)
	if set.Err() != nil {
		return s, set.Err()
	}
	return s, checkSpelling(set, values)
}

// flinkSpellings returns the names under which Flink's S3 file system takes one of Hadoop's keys,
// with the key itself last.
func flinkSpellings(key string) (spellings []string) {
	if name, ok := strings.CutPrefix(key, "fs.s3a."); ok {
		for _, prefix := range []string{"s3.", "s3a.", "fs.s3a."} {
			spellings = append(spellings, prefix+strings.ReplaceAll(name, ".", "-"), prefix+name)
		}
	}
	return append(spellings, key)
}

// refuseUnsupported refuses the settings that change results in Flink, in ways that we do not follow.
func refuseUnsupported(set option.Set) {
	for _, only := range [][2]string{
		{"table.sql-dialect", "default"},
		{"table.exec.legacy-cast-behaviour", "DISABLED"},
		{"table.exec.sink.type-length-enforcer", "IGNORE"},
		{"table.column-expansion-strategy", ""},
		{"execution.savepoint.path", ""},
		{"execution.state-recovery.path", ""},
	} {
		if text, ok := set.Lookup(only[0]); ok && !strings.EqualFold(text, only[1]) {
			set.Fail(only[0], "is not supported with the value '%s'", text)
		}
	}
	// Flink's own keys that checkSpelling would take for slips.
	set.Accept("execution.checkpointing.mode", "pipeline.jars", "fs.s3a.impl")
}

func checkSpelling(set option.Set, values map[string]string) error {
	known := set.Known()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if slices.Contains(known, key) {
			continue
		}
		nearest := diag.Nearest(key, known)
		if strings.HasPrefix(key, "frazil.") || nearest != "" && diag.Distance(key, nearest) <= 2 {
			return &option.Error{Key: key, Err: diag.Newf("unknown setting '%s'", key).Suggest(key, known)}
		}
	}
	return nil
}
