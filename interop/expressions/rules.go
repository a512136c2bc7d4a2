package main

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/frazil-dev/frazil/types"
)

// A rule recognises one deliberate difference. It is shown the innermost part of an expression on
// which the engines disagree, and docs/flink-differences.md lists it under the same name.
type rule struct {
	name    string
	applies func(o *outcome) bool
}

var rules = []rule{
	{"flink-crashes", func(o *outcome) bool {
		return o.onlyFlinkFails(`^(NullPointer|ClassCast|ArrayIndexOutOfBounds)Exception|^AssertionError|Zero length BigInteger`)
	}},
	{"flink-cannot-compile", func(o *outcome) bool { return o.onlyFlinkFails(`^(Compile|CodeGen)Exception`) }},
	{"long-literal", func(o *outcome) bool { return o.onlyFlinkFails(`Numeric literal '.*' out of range`) }},
	{"null-constant", func(o *outcome) bool {
		return o.onlyFlinkFails(`^EnforcerException`) && !o.typ.NotNull && slices.Contains(o.frazil.Values, "null")
	}},
	{"null-in-not-null", func(o *outcome) bool {
		return o.flink.Error == "" && nullInNotNull.MatchString(o.frazil.Error) &&
			(!strings.Contains(o.frazil.Error, "column c of") || slices.ContainsFunc(o.inputs, (*outcome).bothFail))
	}},
	{"unused-argument", func(o *outcome) bool {
		return o.is(`^(COALESCE|IFNULL)\(`) && o.onlyFlinkFails(``) && slices.ContainsFunc(o.inputs[1:], (*outcome).bothFail)
	}},
	{"try-cast-of-nan", func(o *outcome) bool {
		return o.is(`^TRY_CAST\(\? AS DECIMAL`) && o.takes(types.Float, types.Double) && o.onlyFlinkFails(`^NumberFormatException: Character [IN] `)
	}},
	{"negative-index", func(o *outcome) bool { return o.is(`^ELT\([-0]`) && o.onlyFlinkFails(`Index must be`) }},
	{"weeks-wrap", func(o *outcome) bool {
		return o.is(`^TIMESTAMPDIFF\(WEEK`) && o.eachDifference(func(frazil, _, _ string) bool {
			weeks, _ := strconv.ParseFloat(frazil, 64)
			return math.Abs(weeks)+1 > math.MaxInt32/(7*24*3600.0)
		})
	}},
	{"year-1705471", func(o *outcome) bool {
		return o.eachDifference(func(frazil, _, inputs string) bool { return strings.Contains(frazil+inputs, "1705471-") }) ||
			o.sees(`"+1705471-09-27"`) && o.flink.Error == "" && strings.Contains(o.frazil.Error, "out of range")
	}},
	{"simplified-away", func(o *outcome) bool {
		return o.flink.Error == "" && o.frazil.Error != "" && strings.Contains(o.sql, "CAST(NULL AS") && slices.ContainsFunc(o.inputs, (*outcome).bothFail)
	}},
	{"string-among-chars", func(o *outcome) bool {
		return o.is(`^ARRAY_`) && o.onlyFlinkFails(`Invalid input arguments`) && strings.HasPrefix(o.inputs[0].frazil.Type, "ARRAY<CHAR") && o.takes(types.VarChar)
	}},
	{"backslash-in-like", func(o *outcome) bool {
		return o.is(`LIKE`) && (o.onlyFlinkFails(`Invalid escape sequence`) || o.is(`\\`) && o.bothRun())
	}},
	{"in-casts-its-items", func(o *outcome) bool {
		return o.is(` IN \(`) && o.takes(types.Decimal) && o.takes(types.Float, types.Double) && o.onlyFlinkFails(`^NumberFormatException`)
	}},
	{"equal-with-null-inside", func(o *outcome) bool {
		return o.is(`^\(\? = `) && o.takes(types.Array, types.Map) && o.eachDifference(func(frazil, _, inputs string) bool {
			return frazil == "true" && strings.Contains(inputs, "null")
		})
	}},
	{"hidden-digits", func(o *outcome) bool {
		return (o.typ.IsTimestamp() || o.is(`^EXTRACT\((MICRO|NANO)`)) && strings.Contains(o.sql, "TO_TIMESTAMP") && o.eachDifference(func(frazil, flink, _ string) bool {
			return strings.HasPrefix(flink, strings.TrimRight(frazil, `Z"0`))
		})
	}},
	{"last-digits", func(o *outcome) bool {
		return o.is(`^(A?SINH?|A?COSH?|A?TANH?|ATAN2|COT|EXP|LN|LOG\d*|POWER)\(`) && o.eachDifference(func(frazil, flink, _ string) bool {
			a, _ := strconv.ParseFloat(frazil, 64)
			b, err := strconv.ParseFloat(flink, 64)
			return err == nil && math.Abs(a-b) <= 1e-15*math.Abs(b)
		})
	}},
	{"float-with-double", func(o *outcome) bool {
		return o.bothRun() && o.takes(types.Float) && (o.takes(types.Double) || o.typ.Kind == types.Double && strings.HasPrefix(o.flink.Type, "FLOAT"))
	}},
	{"before-1970", func(o *outcome) bool {
		return (o.takes(types.Timestamp) || o.takes(types.TimestampLTZ)) &&
			o.is(`^(EXTRACT|FLOOR|CEIL|YEAR|QUARTER|MONTH|WEEK|DAYOF\w+|HOUR|MINUTE|SECOND|IF)\(|AS (DATE|TIME)`) &&
			o.eachDifference(func(frazil, _, inputs string) bool {
				return before1970.MatchString(inputs+frazil) || o.takes(types.TimestampLTZ) && strings.Contains(inputs, `"1970-01-01 0`)
			})
	}},
	{"change-of-clocks", func(o *outcome) bool {
		return o.is(`^(FLOOR|CEIL)\(`) && o.takes(types.TimestampLTZ) && o.eachDifference(func(frazil, flink, inputs string) bool {
			return instant(frazil).Sub(instant(flink)).Abs() == time.Hour || before1970.MatchString(inputs+frazil)
		})
	}},
	{"hour-24", func(o *outcome) bool {
		return o.is(`^CEIL\(`) && o.takes(types.Time) && o.onlyFlinkFails(`Hour out of range|Invalid value for SecondOfDay`)
	}},
	{"far-epoch", func(o *outcome) bool {
		return o.is(`^FROM_UNIXTIME\(`) && strings.Contains(o.frazil.Error, "outside the years 0 to 9999")
	}},
	{"empty-like", func(o *outcome) bool {
		return o.is(`LIKE ''\)`) && o.bothRun() ||
			o.is(`LIKE \?`) && o.eachDifference(func(_, _, inputs string) bool { return strings.HasSuffix(inputs, `, ""`) })
	}},
	{"stray-last-character", func(o *outcome) bool {
		return o.is(`CAST\(\? AS DECIMAL`) && o.takes(types.Char, types.VarChar) &&
			o.eachDifference(func(frazil, _, inputs string) bool { return frazil == "null" && strayLast.MatchString(inputs) })
	}},
	{"no-whole-digits", func(o *outcome) bool {
		return o.typ.Kind == types.Decimal && o.typ.Precision == o.typ.Scale && (o.is(`^SIGN\(`) && o.flink.Error == "" ||
			o.is(`CAST\(`) && o.takes(types.Char, types.VarChar) && o.eachDifference(func(_, flink, _ string) bool { return flink == "null" }))
	}},
	{"map-order", func(o *outcome) bool {
		sorted := func(text string) []rune { return slices.Sorted(slices.Values([]rune(text))) }
		return o.takes(types.Map) && o.eachDifference(func(frazil, flink, _ string) bool { return slices.Equal(sorted(frazil), sorted(flink)) })
	}},
	{"json-through-a-conditional", func(o *outcome) bool {
		return o.is(`^JSON_(OBJECT|ARRAY|STRING)\(`) && o.bothRun() && slices.ContainsFunc(o.inputs, func(input *outcome) bool {
			return input.is(`^(COALESCE|CASE|CAST)`) && strings.Contains(input.sql, "JSON_")
		})
	}},
	{"cast-through-text", func(o *outcome) bool {
		return o.is(`CAST\(\? AS \w*INT\)`) && o.inputs[0].is(`^CAST\(\? AS STRING\)`) && o.inputs[0].takes(types.Float, types.Double, types.Decimal, types.BigInt, types.Int, types.SmallInt) && o.flink.Error == ""
	}},
	{"digits-from-a-column", func(o *outcome) bool {
		return o.is(`^(ROUND|TRUNCATE)\(\?, n\)`) && o.takes(types.Decimal) && o.bothRun() && o.frazil.Type == o.flink.Type
	}},
	{"null-becomes-a-number", func(o *outcome) bool {
		return o.is(`^\?\[|^ARRAY_(UNION|EXCEPT|INTERSECT)\(`) && o.eachDifference(func(frazil, _, inputs string) bool {
			return strings.Contains(frazil+inputs, "null")
		})
	}},
	{"nan-in-a-range", func(o *outcome) bool {
		return (o.is(`BETWEEN|NOT`) || o.is(`[<>]`) && o.takes(types.Decimal)) && o.eachDifference(func(_, _, inputs string) bool {
			return strings.Contains(inputs, `"NaN"`) || o.is(`^\(NOT`) && o.inputs[0].sees(`"NaN"`)
		})
	}},
	{"beyond-utf-16", func(o *outcome) bool {
		return o.is(`^(JSON_QUOTE|REPLACE|SPLIT|REGEXP_\w+)\(`) && o.eachDifference(func(_, _, inputs string) bool { return strings.Contains(inputs, "😀") })
	}},
}

var (
	strayLast     = regexp.MustCompile(`^"\s*[-+]?[\d.]*[^\d"]\s*"$`)
	nullInNotNull = regexp.MustCompile(`result cannot be NULL|is NOT NULL`)
	before1970    = regexp.MustCompile(`"19[0-6]\d-`)
)

// excuse returns the name of the rule that explains a disagreement, or "".
func excuse(o *outcome) string {
	for _, r := range rules {
		if r.applies(o) {
			return r.name
		}
	}
	return ""
}

func (o *outcome) is(form string) bool { return regexp.MustCompile(form).MatchString(o.form) }

func (o *outcome) onlyFlinkFails(pattern string) bool {
	return o.frazil.Error == "" && regexp.MustCompile(pattern).MatchString(o.flink.Error)
}

// takes reports whether an argument is of one of the kinds.
func (o *outcome) takes(kinds ...types.Kind) bool {
	return slices.ContainsFunc(o.inputs, func(input *outcome) bool { return slices.Contains(kinds, input.typ.Kind) })
}

// sees reports whether an argument has a value in some row.
func (o *outcome) sees(value string) bool {
	return slices.ContainsFunc(o.inputs, func(input *outcome) bool { return slices.Contains(input.frazil.Values, value) })
}

// eachDifference reports whether the types agree, and every row that differs is explained.
func (o *outcome) eachDifference(explained func(frazil, flink, inputs string) bool) bool {
	return o.bothRun() && o.frazil.Type == o.flink.Type && !slices.ContainsFunc(o.differingRows(), func(row int) bool {
		return !explained(o.frazil.Values[row], o.flink.Values[row], o.inputsAt(row))
	})
}

// instant reads a TIMESTAMP_LTZ in JSON. Anything else gives the zero time.
func instant(value string) time.Time {
	t, _ := time.Parse(`"2006-01-02 15:04:05Z"`, value)
	return t
}
