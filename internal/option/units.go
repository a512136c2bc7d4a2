package option

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// The units of Flink's TimeUtils and MemorySize. A bare number is milliseconds, or bytes.
var (
	durationUnits = unitsByName(map[string]time.Duration{
		"ns nano nanos nanosecond nanoseconds":        time.Nanosecond,
		"µs us micro micros microsecond microseconds": time.Microsecond,
		" ms milli millis millisecond milliseconds":   time.Millisecond,
		"s sec secs second seconds":                   time.Second,
		"m min mins minute minutes":                   time.Minute,
		"h hour hours":                                time.Hour,
		"d day days":                                  24 * time.Hour,
	})
	sizeUnits = unitsByName(map[string]int64{
		" b bytes":           1,
		"k kb kib kibibytes": 1 << 10,
		"m mb mib mebibytes": 1 << 20,
		"g gb gib gibibytes": 1 << 30,
		"t tb tib tebibytes": 1 << 40,
	})
)

func unitsByName[T ~int64](spellings map[string]T) map[string]T {
	units := map[string]T{}
	for names, unit := range spellings {
		for name := range strings.SplitSeq(names, " ") {
			units[name] = unit
		}
	}
	return units
}

func parseDuration(text string) (time.Duration, error) {
	if iso, ok := strings.CutPrefix(text, "PT"); ok {
		return time.ParseDuration(strings.ToLower(iso))
	}
	return parseQuantity(text, durationUnits)
}

func parseSize(text string) (int64, error) { return parseQuantity(text, sizeUnits) }

func parseQuantity[T ~int64](text string, units map[string]T) (T, error) {
	name := strings.TrimLeft(text, "0123456789")
	count, err := strconv.ParseInt(text[:len(text)-len(name)], 10, 64)
	unit, ok := units[strings.ToLower(strings.TrimSpace(name))]
	if err != nil || !ok || count > math.MaxInt64/int64(unit) {
		return 0, strconv.ErrSyntax
	}
	return T(count) * unit, nil
}
