package fn

import (
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func init() {
	register("Dates and times", Function{
		Name: "CURRENT_TIMESTAMP", Aliases: []string{"NOW"}, Syntax: "CURRENT_TIMESTAMP, NOW()",
		Doc:      "Returns the time as a TIMESTAMP_LTZ(3): that of each row, or in batch mode that of the query's start.",
		Examples: []Example{{"CURRENT_TIMESTAMP > TIMESTAMP '2020-01-01 00:00:00'", "TRUE"}}, Overloads: clockReading(true),
	}, Function{
		Name: "CURRENT_ROW_TIMESTAMP", Syntax: "CURRENT_ROW_TIMESTAMP()",
		Doc:      "Returns the time at which the row is processed, in batch mode too.",
		Examples: []Example{{"TYPEOF(CURRENT_ROW_TIMESTAMP())", "TIMESTAMP_LTZ(3) NOT NULL"}}, Overloads: clockReading(false),
	}, Function{
		Name: "PROCTIME", Syntax: "PROCTIME()", Doc: "Returns the processing time, as a TIMESTAMP_LTZ(3).",
		Examples: []Example{{"PROCTIME() IS NULL", "FALSE"}}, Overloads: clockReading(false),
	})
}

// clockReading reads the clock once for a batch of rows.
func clockReading(fixedInBatchMode bool) []Overload {
	t := types.Sized(types.TimestampLTZ, 3).Required()
	return []Overload{{Result: t, Volatile: true, Bind: func(c *Call) error {
		if fixedInBatchMode && !c.QueryStart.IsZero() {
			c.Constant = vec.New(t)
			vec.Append(c.Constant, c.QueryStart.UnixMilli()*1000)
			return nil
		}
		clock := c.Now
		c.Kernel = func(f *Frame) {
			now, out := clock().UnixMilli()*1000, vec.Extend[int64](f.Out, f.Len)
			for i := range out {
				out[i] = now
			}
		}
		return nil
	}}}
}
