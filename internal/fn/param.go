package fn

import (
	"slices"

	"github.com/frazil-dev/frazil/types"
)

var (
	booleanType = types.Of(types.Boolean)
	intType     = types.Of(types.Int)
	bigintType  = types.Of(types.BigInt)
	doubleType  = types.Of(types.Double)
	stringType  = types.Of(types.VarChar)
	bytesType   = types.Of(types.VarBinary)
)

// A Param says whether it accepts an argument, and as what type.
type Param func(Arg) (types.Type, bool)

// Params named A... or An... leave an argument as it is, and those named As... cast it. All take a
// bare NULL.
var (
	ABoolean   = OfKind(types.Boolean)
	AString    = OfKind(types.VarChar, types.Char)
	ABinary    = OfKind(types.VarBinary, types.Binary)
	AnInteger  = OfKind(types.Int, types.TinyInt, types.SmallInt, types.BigInt)
	ANumber    = OfKind(types.Int, types.TinyInt, types.SmallInt, types.BigInt, types.Float, types.Double, types.Decimal)
	ADate      = OfKind(types.Date)
	ATime      = OfKind(types.Time)
	ATimestamp = OfKind(types.Timestamp, types.TimestampLTZ)
	AnInterval = OfKind(types.IntervalDayTime, types.IntervalYearMonth)
	AsBigInt   = As(bigintType, AnInteger)
	AsDouble   = As(doubleType, ANumber)
	AsString   = As(stringType, Anything)
)

// Anything accepts every value.
func Anything(a Arg) (types.Type, bool) { return a.Type, a.Symbol == "" }

// AnArray accepts an array.
func AnArray(a Arg) (types.Type, bool) { return a.Type, a.Type.Kind == types.Array }

// AMap accepts a map.
func AMap(a Arg) (types.Type, bool) { return a.Type, a.Type.Kind == types.Map }

// OfKind accepts values of some kinds that are not nested. A bare NULL becomes the first kind.
func OfKind(kinds ...types.Kind) Param {
	return func(a Arg) (types.Type, bool) {
		if a.Type.Kind == types.Null {
			return types.Of(kinds[0]), a.Symbol == ""
		}
		return a.Type, slices.Contains(kinds, a.Type.Kind)
	}
}

// As accepts what another Param does, and casts it to t.
func As(t types.Type, accept Param) Param {
	return func(a Arg) (types.Type, bool) {
		_, ok := accept(a)
		return t, ok
	}
}

// ASymbol accepts one of the given keywords, or any keyword if none is given.
func ASymbol(symbols ...string) Param {
	return func(a Arg) (types.Type, bool) {
		return a.Type, a.Symbol != "" && (len(symbols) == 0 || slices.Contains(symbols, a.Symbol))
	}
}
