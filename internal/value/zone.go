package value

import (
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"time"
	_ "time/tzdata" // the binary must not depend on the host's zone files
)

// A TimeZone converts between instants and wall clocks, both as seconds since 1970.
type TimeZone struct {
	location *time.Location
	// periods covers the years 1970 to 2106, and buckets finds the first one to try.
	periods []period
	buckets []uint16
}

// A period is a stretch of time with one offset.
type period struct{ end, offset int64 }

const (
	tableEnd   = 1 << 32
	bucketBits = 22 // 48 days
)

// UTC is the zone with no offset.
var UTC = newZone(time.UTC)

var (
	namedZones sync.Map
	offsetName = regexp.MustCompile(`^(?:GMT|UTC|UT)?([+-])(\d|\d\d)(?::?([0-5]\d)(?::?([0-5]\d))?)?$`)
)

// Zone returns the zone with a name such as Europe/Oslo, UTC, GMT+08:00 or -05:00.
func Zone(name string) (*TimeZone, error) {
	if zone, ok := namedZones.Load(name); ok {
		return zone.(*TimeZone), nil
	}
	if name == "Z" || name == "UT" {
		return UTC, nil
	}
	if parts := offsetName.FindStringSubmatch(name); parts != nil {
		offset := 0
		for _, part := range parts[2:] {
			n, _ := strconv.Atoi(part) // a missing part is 0
			offset = offset*60 + n
		}
		if offset <= 18*3600 {
			if parts[1] == "-" {
				offset = -offset
			}
			return &TimeZone{location: time.FixedZone(name, offset), periods: []period{{offset: int64(offset)}}}, nil
		}
	}
	location, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf("unknown time zone %q: use a name such as Europe/Oslo, UTC or GMT+08:00", name)
	}
	zone := newZone(location)
	namedZones.Store(name, zone)
	return zone, nil
}

// LocalZone returns the host's zone.
var LocalZone = sync.OnceValue(func() *TimeZone { return newZone(time.Local) })

func newZone(location *time.Location) *TimeZone {
	z := &TimeZone{location: location}
	for at := int64(0); at < tableEnd; {
		t := time.Unix(at, 0).In(location)
		_, offset := t.Zone()
		start, end := t.ZoneBounds()
		if start.IsZero() && end.IsZero() {
			return &TimeZone{location: location, periods: []period{{offset: int64(offset)}}}
		}
		// On the last day of a leap year, ZoneBounds can give an end that has already passed.
		if at = max(end.Unix(), at+1); end.IsZero() {
			at = tableEnd
		} else if !end.After(t) {
			at += SecondsPerDay
		}
		for int64(len(z.buckets))<<bucketBits < min(at, tableEnd) {
			z.buckets = append(z.buckets, uint16(len(z.periods)))
		}
		z.periods = append(z.periods, period{at, int64(offset)})
	}
	return z
}

// Location returns the zone for package time.
func (z *TimeZone) Location() *time.Location { return z.location }

// String returns the zone's name.
func (z *TimeZone) String() string { return z.location.String() }

// Offset returns the seconds that the wall clock is ahead of UTC at an instant.
func (z *TimeZone) Offset(instant int64) int64 {
	if z.buckets == nil {
		return z.periods[0].offset
	}
	if uint64(instant) >= tableEnd {
		_, offset := time.Unix(instant, 0).In(z.location).Zone()
		return int64(offset)
	}
	i := z.buckets[instant>>bucketBits]
	for z.periods[i].end <= instant {
		i++
	}
	return z.periods[i].offset
}

// Wall returns the wall clock at an instant.
func (z *TimeZone) Wall(instant int64) int64 { return instant + z.Offset(instant) }

// Instant returns when the wall clock shows a time. As in Java, a time that is shown twice is
// the earlier, and one that is skipped moves on by the length of the gap.
func (z *TimeZone) Instant(wall int64) int64 {
	before, after := z.Offset(wall-SecondsPerDay), z.Offset(wall+SecondsPerDay)
	if before != after && z.Offset(wall-before) != before && z.Offset(wall-after) == after {
		return wall - after
	}
	return wall - before
}
