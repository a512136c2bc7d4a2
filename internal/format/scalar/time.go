package scalar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strconv"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

var (
	errDate      = errors.New("the value is not a date such as 2024-01-31")
	errTime      = errors.New("the value is not a time such as 13:45:00")
	errTimestamp = errors.New("the value is not a timestamp such as 2024-01-31 13:45:00")
	errStandard  = errors.New("the timestamp is not in Flink's form, which for json 'timestamp-format.standard' names, " +
		"with a final Z for TIMESTAMP_LTZ alone")
	errNoSuchDay = errors.New("the calendar has no such day")
	errEpoch     = errors.New("the value is a bare number, which could count seconds, milliseconds or days; " +
		"declare the column as BIGINT and convert it, such as with TO_TIMESTAMP_LTZ(column, 3)")
	errHasOffset = errors.New("the timestamp has an offset from UTC, which the type would lose; " +
		"declare the column as TIMESTAMP_LTZ")
	errNoOffset = errors.New("the timestamp has no Z or offset, so it could be UTC or local time; " +
		"declare the column as TIMESTAMP, or set 'table.local-time-zone' to 'UTC'")
	errSpan = errors.New("the timestamp is outside the type's range")
)

// A clock is a time of day as it was written.
type clock struct {
	// second may be SecondsPerDay, for 24:00:00.
	second, nanos int64
	// loose marks a form that Flink never reads.
	loose     bool
	noSeconds bool
}

// Date reads a DATE as days since 1970.
func (p *Parser) Date(text []byte) (int32, error) {
	if p.rules.Strict {
		text = value.TrimControls(text)
	}
	year, month, day, rest := cutDate(text)
	switch {
	case month == 0 || len(rest) > 0:
		return 0, notDate(text, errDate)
	case day > 28 && day > value.DaysInMonth(year, month):
		return 0, errNoSuchDay
	}
	return int32(value.Days(year, month, day)), nil
}

func (p *Parser) time(text []byte) (int64, error) {
	if p.rules.Strict {
		text = value.TrimControls(text)
	}
	c, rest, ok := cutClock(text)
	switch {
	case !ok || len(rest) > 0:
	case p.rules.Strict && c.second < value.SecondsPerDay:
		return value.JoinMicros(c.second, p.truncate(c.nanos)), nil
	case !p.rules.Strict && !c.loose && !c.noSeconds:
		return c.second % value.SecondsPerDay * 1e6, nil // Flink drops the fraction
	}
	return 0, errTime
}

// Timestamp reads a TIMESTAMP or TIMESTAMP_LTZ. Digits past the precision are dropped.
func (p *Parser) Timestamp(text []byte) (seconds, nanos int64, err error) {
	if p.rules.Strict {
		text = value.TrimControls(text)
	}
	year, month, day, rest := cutDate(text)
	if month == 0 {
		return 0, 0, notDate(text, errTimestamp)
	}
	var c clock
	var separator byte
	if len(rest) > 0 {
		var ok bool
		separator = rest[0]
		if c, rest, ok = cutClock(rest[1:]); !ok || separator != ' ' && separator|0x20 != 't' {
			return 0, 0, errTimestamp
		}
	}
	if !p.rules.Strict && !p.flinkReads(separator, c, rest) {
		return 0, 0, errStandard
	}
	if day > 28 && day > value.DaysInMonth(year, month) {
		if p.rules.Strict || p.rules.ISO && p.typ.Kind == types.Timestamp {
			return 0, 0, errNoSuchDay
		}
		day = value.DaysInMonth(year, month)
	}
	seconds = int64(value.Days(year, month, day))*value.SecondsPerDay + c.second
	if len(rest) > 0 || p.typ.Kind == types.TimestampLTZ {
		offset, err := p.offset(rest, seconds)
		if err != nil {
			return 0, 0, err
		}
		seconds -= offset
	}
	if !value.TimeFits(seconds) {
		return 0, 0, errSpan
	}
	return seconds, p.truncate(c.nanos), nil
}

// truncate drops the digits of a fraction past the precision. The usual ones need no slow division.
func (p *Parser) truncate(nanos int64) int64 {
	switch p.typ.Precision {
	case 3:
		return nanos / 1e6 * 1e6
	case 6:
		return nanos / 1e3 * 1e3
	default:
		return value.TruncateNanos(nanos, p.typ.Precision)
	}
}

// flinkReads reports whether Flink's pattern for the type and standard matches a timestamp's form.
func (p *Parser) flinkReads(separator byte, c clock, zone []byte) bool {
	instant := p.typ.Kind == types.TimestampLTZ
	switch {
	case c.loose || instant && string(zone) != "Z" || !instant && len(zone) > 0:
		return false
	case !p.rules.ISO:
		return separator == ' ' && !c.noSeconds
	case instant:
		return separator == 'T'
	default:
		return separator|0x20 == 't' && c.second < value.SecondsPerDay
	}
}

// offset reads what follows a timestamp's clock, and returns the seconds that the clock is ahead of UTC.
func (p *Parser) offset(zone []byte, wall int64) (int64, error) {
	if len(zone) == 1 && zone[0]|0x20 == 'z' {
		return 0, nil
	}
	if len(zone) == 0 {
		// Both readings agree where the session's zone is UTC.
		if p.rules.Zone != nil {
			if p.rules.Zone.Offset(wall) != 0 {
				return 0, errNoOffset
			}
		}
		return 0, nil
	}
	if zone[0] == ' ' {
		zone = zone[1:]
	}
	if string(zone) == "UTC" || string(zone) == "Z" {
		return 0, nil
	}
	if len(zone) < 3 || zone[0] != '+' && zone[0] != '-' {
		return 0, errTimestamp
	}
	hours, minutes := twoDigits(zone[1], zone[2]), 0
	switch {
	case len(zone) == 5, len(zone) == 6 && zone[3] == ':':
		minutes = twoDigits(zone[len(zone)-2], zone[len(zone)-1])
	case len(zone) != 3:
		return 0, errTimestamp
	}
	offset := int64(hours*3600 + minutes*60)
	switch {
	case hours > 18 || minutes > 59:
		return 0, errTimestamp
	case offset != 0 && p.typ.Kind == types.Timestamp:
		return 0, errHasOffset
	case zone[0] == '-':
		return -offset, nil
	}
	return offset, nil
}

// cutDate reads yyyy-MM-dd, where a year of more than four digits or before 0 has a sign. The month
// is 0 if there is no date. The day is 1 to 31.
func cutDate(text []byte) (year, month, day int, rest []byte) {
	if len(text) < 10 {
		return 0, 0, 0, nil
	}
	if century, years := twoDigits(text[0], text[1]), twoDigits(text[2], text[3]); century < 100 && years < 100 {
		year, text = century*100+years, text[4:]
	} else if year, text = cutSignedYear(text); len(text) < 6 {
		return 0, 0, 0, nil
	}
	month, day = twoDigits(text[1], text[2]), twoDigits(text[4], text[5])
	if text[0] != '-' || text[3] != '-' || month > 12 || day < 1 || day > 31 {
		return 0, 0, 0, nil
	}
	return year, month, day, text[6:]
}

func cutSignedYear(text []byte) (year int, rest []byte) {
	digits := bytes.IndexByte(text[1:], '-')
	if digits > 6 || (text[0] != '+' || digits < 5) && (text[0] != '-' || digits < 4) {
		return 0, nil
	}
	year, err := strconv.Atoi(view(text[:1+digits]))
	if err != nil {
		return 0, nil
	}
	return year, text[1+digits:]
}

// cutClock reads HH:mm, HH:mm:ss, or that with a fraction.
func cutClock(text []byte) (c clock, rest []byte, ok bool) {
	const zero = 0x30303a30303a3030 // 00:00:00
	var word uint64
	switch {
	case len(text) >= 8 && text[5] == ':':
		word, rest = binary.LittleEndian.Uint64(text)^zero, text[8:]
	case len(text) >= 5:
		word = (uint64(binary.LittleEndian.Uint32(text)) | uint64(text[4])<<32) ^ zero&(1<<40-1)
		rest, c.noSeconds = text[5:], true
	default:
		return c, nil, false
	}
	// Adding to each byte what it may lack of 127 shows any that is too large: 29:59:59 is the most.
	if (word+0x767a7f767a7f767d|word)&0x8080808080808080 != 0 {
		return c, nil, false
	}
	word = word*10 + word>>8
	c.second = int64(word&0xff*3600 + word>>24&0xff*60 + word>>48&0xff)
	if len(rest) > 0 && !c.noSeconds && (rest[0] == '.' || rest[0] == ',') {
		end := 1
		for ; end < len(rest) && rest[end]-'0' <= 9; end++ {
			if end <= 9 {
				c.nanos = c.nanos*10 + int64(rest[end]-'0')
			}
		}
		c.nanos *= value.Pow10[max(10-end, 0)]
		c.loose = end > 10 || rest[0] == ','
		rest = rest[end:]
	}
	return c, rest, c.second < value.SecondsPerDay || c.second == value.SecondsPerDay && c.nanos == 0
}

// twoDigits returns the number that two bytes spell, or 100 if one is no digit.
func twoDigits(tens, ones byte) int {
	if tens-'0' > 9 || ones-'0' > 9 {
		return 100
	}
	return int(tens-'0')*10 + int(ones-'0')
}
