package cli

import (
	"os"
	"runtime/debug"
	"runtime/pprof"
)

// collectorPercent lets the heap grow little past what is live. Most of it is reused buffers with
// no pointers, so a collection is cheap, and the default would double the peak for nothing.
const collectorPercent = 25

func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(collectorPercent)
	}
}

func startProfile(path string) (stop func() error, err error) {
	if path == "" {
		return func() error { return nil }, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, pprof.StartCPUProfile(file)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}
