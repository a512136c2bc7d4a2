package fn

import (
	"time"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var (
	instantType = types.Sized(types.TimestampLTZ, 3)
	wallType    = types.Sized(types.Timestamp, 3)
)

func init() {
	const perQuery = " In batch mode it is the same for the whole query."
	register(timeCategory, Function{
		Name: "LOCALTIMESTAMP", Syntax: "LOCALTIMESTAMP", Doc: "Returns the date and time in the session's zone." + perQuery,
		Examples: []Example{{"LOCALTIMESTAMP > TIMESTAMP '2020-01-01 00:00:00'", "TRUE"}}, Overloads: present(wallType),
	}, Function{
		Name: "CURRENT_DATE", Syntax: "CURRENT_DATE", Doc: "Returns the date in the session's zone." + perQuery,
		Examples: []Example{{"CURRENT_DATE > DATE '2020-01-01'", "TRUE"}}, Overloads: present(types.Of(types.Date)),
	}, Function{
		Name: "CURRENT_TIME", Aliases: []string{"LOCALTIME"}, Syntax: "CURRENT_TIME, LOCALTIME",
		Doc:      "Returns the time of day in the session's zone." + perQuery,
		Examples: []Example{{"CURRENT_TIME >= TIME '00:00:00'", "TRUE"}}, Overloads: present(types.Of(types.Time)),
	})
}

func present(t types.Type) []Overload {
	return []Overload{{Result: t, Bind: func(c *Call) error {
		now, zone := c.Now, c.Zone
		if c.Volatile = c.QueryStart.IsZero(); !c.Volatile {
			now = func() time.Time { return c.QueryStart }
		}
		wall := func(at time.Time) moment { return moment{zone.Wall(at.Unix()), int64(at.Nanosecond())} }
		if t.Kind == types.Date {
			c.Kernel = clockKernel(now, func(at time.Time) int32 { return dateOf(wall(at)) })
			return nil
		}
		c.Kernel = clockKernel(now, func(at time.Time) int64 {
			micros, _ := microsOf(wall(at), &t) // the present is in range
			return micros
		})
		return nil
	}}}
}

// clockKernel reads the clock once for each batch.
func clockKernel[T vec.Fixed](now func() time.Time, convert func(time.Time) T) Kernel {
	return func(f *Frame) {
		out, reading := vec.Extend[T](f.Out, f.Len), convert(now())
		for i := range out {
			out[i] = reading
		}
	}
}
