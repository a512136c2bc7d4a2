package fn

import (
	"errors"
	"math"
	"regexp"
	"time"

	"github.com/frazil-dev/frazil/internal/javatime"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

func init() {
	text := []Param{AString, AString, AString}
	register(timeCategory, Function{
		Name: "DATE_FORMAT", Syntax: "DATE_FORMAT(x, pattern)",
		Doc: "Writes a timestamp by a pattern of Java's DateTimeFormatter; a TIMESTAMP_LTZ appears in the session's zone. " +
			"If x is text, it is read as yyyy-MM-dd HH:mm:ss and the pattern is SimpleDateFormat's.",
		Examples: []Example{
			{"DATE_FORMAT(TIMESTAMP '2024-03-05 14:07:09', 'EEE d MMM yyyy, h:mm a')", "Tue 5 Mar 2024, 2:07 PM"},
			{"DATE_FORMAT('2024-03-05 14:07:09', 'yyyyMMdd')", "20240305"},
		},
		Overloads: []Overload{
			{Params: []Param{ATimestamp, AString}, Result: stringType, Nulls: Possible, Bind: bindFormatTimestamp},
			{Params: text[:2], Result: stringType, Nulls: Possible, Bind: bindReformat},
		},
	}, Function{
		Name: "FROM_UNIXTIME", Syntax: "FROM_UNIXTIME(seconds [, pattern])",
		Doc:       "Writes seconds since 1970 in the session's zone, by a pattern of Java's SimpleDateFormat. The default is yyyy-MM-dd HH:mm:ss.",
		Examples:  []Example{{"FROM_UNIXTIME(1720000000, 'yyyy-MM')", "2024-07"}},
		Overloads: []Overload{{Params: []Param{AsBigInt, AString}, Optional: 1, Result: stringType, Nulls: Possible, Bind: bindFromUnixTime}},
	}, Function{
		Name: "UNIX_TIMESTAMP", Syntax: "UNIX_TIMESTAMP([text [, pattern]])",
		Doc: "Returns seconds since 1970: now, or at a time in the session's zone that is read by a pattern of Java's " +
			"SimpleDateFormat. The default is yyyy-MM-dd HH:mm:ss.",
		Examples: []Example{{"UNIX_TIMESTAMP('1970-01-01 02:00 +0100', 'yyyy-MM-dd HH:mm Z')", "3600"}},
		Overloads: []Overload{
			{Result: bigintType, Volatile: true, Bind: func(c *Call) error {
				c.Kernel = clockKernel(c.Now, time.Time.Unix)
				return nil
			}},
			{Params: text[:2], Optional: 1, Result: bigintType, Bind: bindUnixTimestamp},
		},
	}, Function{
		Name: "TO_DATE", Syntax: "TO_DATE(text [, pattern])",
		Doc:      "Reads a date by a pattern of Java's SimpleDateFormat. The default is yyyy-MM-dd.",
		Examples: []Example{{"TO_DATE('2024-03-05')", "2024-03-05"}, {"TO_DATE('5 March 2024', 'd MMMM yyyy')", "2024-03-05"}},
		Overloads: []Overload{
			{Params: text[:1], Result: types.Of(types.Date), Nulls: Possible, Bind: bindPlainDate},
			{Params: text[:2], Result: types.Of(types.Date), Nulls: Possible, Bind: bindPatternDate},
		},
	}, Function{
		Name: "TO_TIMESTAMP", Syntax: "TO_TIMESTAMP(text [, pattern])",
		Doc: "Reads a TIMESTAMP(3) by a pattern of Java's DateTimeFormatter. Without one, or if the text does not fit it, " +
			"the text is read as yyyy-MM-dd HH:mm:ss.",
		Examples:  []Example{{"TO_TIMESTAMP('05/03/2024 14:07', 'dd/MM/yyyy HH:mm')", "2024-03-05 14:07:00.000"}},
		Overloads: []Overload{{Params: text[:2], Optional: 1, Result: wallType, Nulls: Possible, Bind: bindToTimestamp}},
	}, Function{
		Name: "TO_TIMESTAMP_LTZ", Syntax: "TO_TIMESTAMP_LTZ(number [, precision]), TO_TIMESTAMP_LTZ(text [, pattern [, zone]])",
		Doc: "Makes a TIMESTAMP_LTZ(3) from seconds (precision 0) or milliseconds (precision 3, the default) since 1970, " +
			"or from text that is read as by TO_TIMESTAMP, in UTC unless a zone is given.",
		Examples: []Example{
			{"TO_TIMESTAMP_LTZ(1500, 3) = TO_TIMESTAMP_LTZ(1.5, 0)", "TRUE"},
			{"TO_TIMESTAMP_LTZ('1970-01-01 09', 'yyyy-MM-dd HH', 'Asia/Tokyo') = TO_TIMESTAMP_LTZ(0)", "TRUE"},
		},
		Overloads: []Overload{
			{Params: []Param{ANumber, AnInteger}, Optional: 1, Result: instantType, Nulls: Possible, Bind: bindEpochInstant},
			{Params: text, Optional: 2, Result: instantType, Nulls: Possible, Bind: bindToTimestamp},
		},
	}, Function{
		Name: "CONVERT_TZ", Syntax: "CONVERT_TZ(text, from_zone, to_zone)",
		Doc:       "Turns a time written as yyyy-MM-dd HH:mm:ss in one zone into the same form in another. Zones are names such as Europe/Oslo or GMT-08:00.",
		Examples:  []Example{{"CONVERT_TZ('2024-07-01 12:00:00', 'UTC', 'Asia/Kolkata')", "2024-07-01 17:30:00"}},
		Overloads: []Overload{{Params: text, Result: stringType, Nulls: Possible, Bind: bindConvertZone}},
	})
}

const sqlTimestampPattern = "yyyy-MM-dd HH:mm:ss"

var (
	// sqlTimestamp is the pattern of the calls that name none.
	sqlTimestamp, _ = javatime.Compile(sqlTimestampPattern, javatime.Simple)

	errDatePattern = errors.New("the date pattern is not valid")
	errZoneName    = errors.New("the time zone is unknown: use a name such as Europe/Oslo, UTC or GMT+08:00")
	errTimeText    = errors.New("the text is not a date or time in the expected form")
	errTimeInexact = errors.New("the text names a date or time that does not exist, or has a part that the pattern would drop")
	errNoZone      = errors.New("DATE_FORMAT cannot show a zone or an offset: FROM_UNIXTIME can")
)

func datePattern(c *Call, dialect javatime.Dialect) (prepared[*javatime.Pattern], error) {
	if len(c.Args) < 2 {
		return prepared[*javatime.Pattern]{constant: &outcome[*javatime.Pattern]{value: sqlTimestamp}}, nil
	}
	return prepare(c, 1, "", errDatePattern, func(s string) (*javatime.Pattern, error) { return javatime.Compile(s, dialect) })
}

func bindFormatTimestamp(c *Call) error {
	pattern, err := prepare(c, 1, "", errDatePattern, func(s string) (*javatime.Pattern, error) {
		p, err := javatime.Compile(s, javatime.Formatter)
		if err == nil && p.NeedsZone() {
			err = errNoZone
		}
		return p, err
	})
	read := momentReader(c.Args[0].Type, c.Zone)
	c.NewKernel = bytesWith(pattern, func(dst []byte, p *javatime.Pattern, args []Input, row int) ([]byte, error) {
		m := read(args[0], row)
		return p.Append(dst, m.seconds, m.nanos, nil), nil
	})
	return err
}

func bindFromUnixTime(c *Call) error {
	pattern, err := datePattern(c, javatime.Simple)
	c.NewKernel = bytesWith(pattern, func(dst []byte, p *javatime.Pattern, args []Input, row int) ([]byte, error) {
		seconds := args[0].Int(row)
		if seconds > math.MaxInt64/1000 || seconds < math.MinInt64/1000 {
			return nil, errEpochRange
		}
		return p.Append(dst, seconds, 0, c.Zone), nil
	})
	return err
}

// A timeReader reads text for the functions that use SimpleDateFormat.
type timeReader struct {
	strict   bool
	thisYear int
}

func (e Env) timeReader() timeReader { return timeReader{e.Strict, e.Now().Year()} }

// read returns what a text says. In strict mode the default pattern also takes what CAST does.
func (r timeReader) read(p *javatime.Pattern, text []byte) (value.Timestamp, error) {
	t, ok := p.Parse(view(text), r.thisYear)
	if ok && (t.Exact || !r.strict) {
		return t.Timestamp, nil
	}
	if r.strict && p == sqlTimestamp {
		if iso, err := value.ParseTimestamp(text, true); err == nil {
			return iso, nil
		}
	}
	if ok {
		return t.Timestamp, errTimeInexact
	}
	return t.Timestamp, errTimeText
}

// laterInstant places a time in a zone as Java's Calendar does: of a time shown twice, the later.
func laterInstant(t value.Timestamp, zone *value.TimeZone) int64 {
	if t.HasOffset {
		return t.Seconds - t.Offset
	}
	if later := t.Seconds - zone.Offset(t.Seconds+value.SecondsPerDay); zone.Wall(later) == t.Seconds {
		return later
	}
	return zone.Instant(t.Seconds)
}

func bindReformat(c *Call) error {
	pattern, err := datePattern(c, javatime.Simple)
	reader := c.timeReader()
	c.NewKernel = bytesWith(pattern, func(dst []byte, p *javatime.Pattern, args []Input, row int) ([]byte, error) {
		t, err := reader.read(sqlTimestamp, args[0].Bytes(row))
		if err != nil {
			return nil, c.unreadable(err)
		}
		return p.Append(dst, laterInstant(t, value.UTC), t.Nanos, value.UTC), nil
	})
	return err
}

func bindUnixTimestamp(c *Call) error {
	pattern, err := datePattern(c, javatime.Simple)
	reader := c.timeReader()
	c.NewKernel = fixedWith(pattern, func(p *javatime.Pattern, args []Input, row int) (int64, error) {
		t, err := reader.read(p, args[0].Bytes(row))
		if err != nil {
			return math.MinInt64, c.madeUp(err)
		}
		return moment{laterInstant(t, c.Zone), t.Nanos}.millis() / 1e3, nil
	})
	return err
}

func bindPlainDate(c *Call) error {
	c.Kernel = FromBytes(func(text []byte) (int32, error) {
		if days, err := value.ParseDate(text); err == nil {
			return int32(days), nil
		}
		if t, err := value.ParseTimestamp(text, true); err == nil && c.Strict {
			return dateOf(moment{seconds: t.Seconds}), nil
		}
		return 0, c.unreadable(errTimeText)
	})
	return nil
}

// unreadDate is what Flink's TO_DATE makes of text that does not fit its pattern.
var unreadDate = int32(value.Days(1705471, 9, 27))

func bindPatternDate(c *Call) error {
	pattern, err := datePattern(c, javatime.Simple)
	reader := c.timeReader()
	c.NewKernel = fixedWith(pattern, func(p *javatime.Pattern, args []Input, row int) (int32, error) {
		t, err := reader.read(p, args[0].Bytes(row))
		if err != nil {
			return unreadDate, c.madeUp(err)
		}
		return dateOf(moment{seconds: laterInstant(t, value.UTC)}), nil
	})
	return err
}

// readTimestamp reads text for TO_TIMESTAMP, by a pattern or else as SQL writes it. An offset that
// the pattern does not ask for is an error, unless the result is local.
func readTimestamp(p *javatime.Pattern, text []byte, strict, local bool) (value.Timestamp, error) {
	if p != sqlTimestamp {
		if t, ok := p.Parse(view(text), 0); ok && strict && !t.Exact {
			return t.Timestamp, errTimeInexact
		} else if ok {
			return t.Timestamp, nil
		}
	}
	if p != sqlTimestamp || strict {
		text = value.TrimControls(text)
	}
	t, err := value.ParseTimestamp(text, strict)
	switch {
	case err != nil:
		return t, errTimeText
	case t.HasOffset && !local:
		return t, errOffsetDropped
	case p != sqlTimestamp && !strict: // here Flink carries 30 February on into March
		carried, _ := sqlDate.Parse(view(text), 0)
		t.Seconds = carried.Seconds + value.FloorMod(t.Seconds, value.SecondsPerDay)
	}
	return t, nil
}

var (
	sqlDate, _       = javatime.Compile("yyyy-MM-dd", javatime.Simple)
	errOffsetDropped = errors.New("the text has a time zone offset, so it must be read with TO_TIMESTAMP_LTZ")
)

func bindToTimestamp(c *Call) error {
	pattern, err := datePattern(c, javatime.Formatter)
	zones, zoneErr := prepare(c, 2, "UTC", c.unreadable(errZoneName), value.Zone)
	local := c.Result.Kind == types.TimestampLTZ
	c.NewKernel = func() Kernel {
		zones := zones
		return fixedWith(pattern, func(p *javatime.Pattern, args []Input, row int) (int64, error) {
			zone, err := zones.at(args, row)
			if err != nil {
				return 0, err
			}
			t, err := readTimestamp(p, args[0].Bytes(row), c.Strict, local)
			switch {
			case err != nil:
				return 0, c.unreadable(err)
			case t.HasOffset && local && c.Strict: // Flink drops the offset
				t.Seconds -= t.Offset
			default:
				t.Seconds = zone.Instant(t.Seconds)
			}
			return microsOf(moment{t.Seconds, t.Nanos}, &wallType)
		})()
	}
	return errors.Join(err, zoneErr)
}

var (
	// shortZones holds the three-letter names that Java's TimeZone has and the zone database lacks.
	shortZones = map[string]string{
		"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
		"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
		"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
		"ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", //nolint:misspell // a zone
		"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
		"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles",
		"SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
	}
	offsetWithoutGMT = regexp.MustCompile(`^(UTC?)?[+-]`)
)

// legacyZone finds a zone as Java's TimeZone does, which takes a name that it does not know as GMT.
func (e Env) legacyZone(name string) (*value.TimeZone, error) {
	if long, ok := shortZones[name]; ok {
		name = long
	}
	zone, err := value.Zone(name)
	if !e.Strict && (err != nil || offsetWithoutGMT.MatchString(name)) {
		return value.UTC, nil
	}
	return zone, err
}

func bindConvertZone(c *Call) error {
	sources, err := prepare(c, 1, "", errZoneName, c.legacyZone)
	targets, targetErr := prepare(c, 2, "", errZoneName, c.legacyZone)
	reader := c.timeReader()
	c.NewKernel = func() Kernel {
		sources := sources
		return bytesWith(targets, func(dst []byte, target *value.TimeZone, args []Input, row int) ([]byte, error) {
			source, err := sources.at(args, row)
			if err != nil {
				return nil, err
			}
			t, err := reader.read(sqlTimestamp, args[0].Bytes(row))
			if err != nil {
				return nil, c.unreadable(err)
			}
			return sqlTimestamp.Append(dst, laterInstant(t, source), 0, target), nil
		})()
	}
	return errors.Join(err, targetErr)
}
