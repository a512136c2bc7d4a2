package types

import (
	"fmt"
	"strings"
)

var kindNames = [...]string{
	Null: "NULL", Boolean: "BOOLEAN", TinyInt: "TINYINT", SmallInt: "SMALLINT", Int: "INT",
	BigInt: "BIGINT", Float: "FLOAT", Double: "DOUBLE", Decimal: "DECIMAL", Char: "CHAR",
	VarChar: "VARCHAR", Binary: "BINARY", VarBinary: "VARBINARY", Date: "DATE", Time: "TIME",
	Timestamp: "TIMESTAMP", TimestampLTZ: "TIMESTAMP_LTZ", IntervalYearMonth: "INTERVAL MONTH",
	IntervalDayTime: "INTERVAL SECOND", Array: "ARRAY", Map: "MAP", Multiset: "MULTISET", Row: "ROW",
}

// String returns the kind's name in SQL.
func (k Kind) String() string { return kindNames[k] }

// String spells the type as Flink does.
func (t Type) String() string {
	if t.NotNull {
		return t.nullableString() + " NOT NULL"
	}
	return t.nullableString()
}

func (t Type) nullableString() string {
	switch {
	case t.Kind == VarChar && t.Precision == MaxLength:
		return "STRING"
	case t.Kind == VarBinary && t.Precision == MaxLength:
		return "BYTES"
	}
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case Char, VarChar, Binary, VarBinary, Time, Timestamp, TimestampLTZ, IntervalDayTime:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Precision)
	case Array, Multiset:
		return fmt.Sprintf("%s<%s>", t.Kind, t.Element())
	case Map:
		return fmt.Sprintf("MAP<%s, %s>", t.Element(), t.Value())
	case Row:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = QuoteName(f.Name) + " " + f.Type.String()
		}
		return "ROW<" + strings.Join(fields, ", ") + ">"
	default:
		return t.Kind.String()
	}
}

// QuoteName writes a name as a quoted SQL identifier.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
