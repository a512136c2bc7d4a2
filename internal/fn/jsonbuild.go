package fn

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"unsafe"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// The planner passes JSON_OBJECT and JSON_ARRAY their ON NULL clause as the first argument.
func init() {
	members := []Param{ASymbol("NULL", "ABSENT"), Anything}
	register("JSON", Function{
		Name: "JSON_STRING", Syntax: "JSON_STRING(x)", Doc: "Writes a value as JSON, with the keys of rows and maps sorted.",
		Examples:  []Example{{"JSON_STRING(ARRAY[1.50, 2])", "[1.50,2.00]"}, {"JSON_STRING(MAP['b', 'x', 'a', 'y'])", `{"a":"y","b":"x"}`}},
		Overloads: []Overload{{Params: []Param{Anything}, Result: stringType, Bind: bindJSONWriter(0, (*jsonWriter).single)}},
	}, Function{
		Name: "JSON_OBJECT", Syntax: "JSON_OBJECT([KEY] key VALUE x, ... [NULL | ABSENT ON NULL])",
		Doc: "Makes a JSON object with sorted keys. A NULL value is kept by default. " +
			"The result of JSON_OBJECT, JSON_ARRAY or JSON is embedded as JSON, and not as a string.",
		Examples: []Example{{"JSON_OBJECT('b' VALUE JSON_ARRAY(1), 'a' VALUE NULL)", `{"a":null,"b":[1]}`}},
		Overloads: []Overload{{Params: members, Optional: 1, Variadic: true, Result: stringType.Required(), Nulls: Handled,
			Bind: bindJSONObject}},
	}, Function{
		Name: "JSON_ARRAY", Syntax: "JSON_ARRAY(x, ... [NULL | ABSENT ON NULL])",
		Doc:      "Makes a JSON array. A NULL is left out by default.",
		Examples: []Example{{"JSON_ARRAY(1, NULL, 'a')", `[1,"a"]`}, {"JSON_ARRAY(NULL NULL ON NULL)", "[null]"}},
		Overloads: []Overload{{Params: members, Optional: 1, Variadic: true, Result: stringType.Required(), Nulls: Handled,
			Bind: bindJSONWriter(1, (*jsonWriter).array)}},
	})
}

// MakesJSON reports whether the JSON constructors embed a function's result as it is. They go by
// Frame.Sources, so a call of such a function must not be folded into a literal.
func MakesJSON(function string) bool {
	return function == "JSON" || function == "JSON_OBJECT" || function == "JSON_ARRAY"
}

func bindJSONObject(c *Call) error {
	if len(c.Args)%2 == 0 {
		return ErrNoMatch
	}
	for _, i := range every(1, len(c.Args), 2) {
		if key := c.Args[i].Type; !key.IsString() || !key.NotNull {
			return diag.Newf("a key of JSON_OBJECT must be a string that cannot be NULL, not %s", key).
				Hintf("use a literal, or COALESCE(key, '')")
		}
	}
	return bindJSONWriter(1, (*jsonWriter).object)(c)
}

// bindJSONWriter binds a function that writes the arguments from first on.
func bindJSONWriter(first int, write func(w *jsonWriter, dst []byte, row int) []byte) func(*Call) error {
	return func(c *Call) error {
		for _, arg := range c.Args[first:] {
			if err := checkJSONType(c.Name, arg.Type); err != nil {
				return err
			}
		}
		omitsNulls := c.Args[0].Symbol == "ABSENT"
		c.NewKernel = func() Kernel {
			w := &jsonWriter{omitsNulls: omitsNulls}
			kernel := BytesRows(func(dst []byte, _ []Input, row int) ([]byte, error) {
				w.err = nil
				dst = write(w, dst, row)
				return dst, w.err
			})
			return func(f *Frame) {
				w.frame = f
				kernel(f)
			}
		}
		return nil
	}
}

func checkJSONType(function string, t types.Type) error {
	switch {
	case t.Kind == types.Date || t.Kind == types.Time || t.IsInterval():
		return diag.Newf("%s cannot write %s as JSON", function, t.Nullable()).Hintf("CAST it to STRING")
	case t.IsCollection() && t.Kind != types.Array && !t.Element().IsString():
		return diag.Newf("%s cannot write %s, as the keys of a JSON object are strings", function, t.Nullable())
	}
	for _, field := range t.Fields {
		if err := checkJSONType(function, field.Type); err != nil {
			return err
		}
	}
	return nil
}

var errJSONNullKey = errors.New("a map has a NULL key, which JSON cannot hold")

// A jsonWriter writes the arguments of one worker's call.
type jsonWriter struct {
	frame      *Frame
	omitsNulls bool
	members    []jsonMember // of the objects being written, outermost first
	err        error
}

type jsonMember struct {
	key    []byte
	place  int
	vector *vec.Vector
	row    int
	isJSON bool
}

func (w *jsonWriter) argument(i, row int) jsonMember {
	arg, sources := w.frame.Args[i], w.frame.Sources
	return jsonMember{place: i, vector: arg.Vector, row: arg.Index(row), isJSON: i < len(sources) && MakesJSON(sources[i])}
}

func (w *jsonWriter) single(dst []byte, row int) []byte { return w.member(dst, w.argument(0, row)) }

func (w *jsonWriter) array(dst []byte, row int) []byte {
	dst = append(dst, '[')
	for i := 1; i < len(w.frame.Args); i++ {
		if !w.omitsNulls || !w.frame.Args[i].IsNull(row) {
			dst = append(w.member(dst, w.argument(i, row)), ',')
		}
	}
	return json.CloseWith(dst, ']')
}

func (w *jsonWriter) object(dst []byte, row int) []byte {
	for args, i := w.frame.Args, 2; i < len(args); i += 2 {
		if !w.omitsNulls || !args[i].IsNull(row) {
			m := w.argument(i, row)
			m.key = args[i-1].Bytes(row)
			w.members = append(w.members, m)
		}
	}
	return w.sorted(dst, 0)
}

// sorted writes the members from base on as an object, with the last value of each key, and drops them.
func (w *jsonWriter) sorted(dst []byte, base int) []byte {
	members := w.members[base:]
	slices.SortFunc(members, func(a, b jsonMember) int { return cmp.Or(json.CompareKeys(a.key, b.key), a.place-b.place) })
	dst = append(dst, '{')
	for i, m := range members {
		if i+1 == len(members) || !bytes.Equal(m.key, members[i+1].key) {
			dst = append(w.member(append(json.AppendString(dst, m.key), ':'), m), ',')
		}
	}
	w.members = w.members[:base]
	return json.CloseWith(dst, '}')
}

func (w *jsonWriter) member(dst []byte, m jsonMember) []byte {
	if m.isJSON && !m.vector.IsNull(m.row) {
		return append(dst, m.vector.Bytes(m.row)...)
	}
	return w.value(dst, m.vector, m.row)
}

func (w *jsonWriter) value(dst []byte, v *vec.Vector, row int) []byte {
	switch base := len(w.members); {
	case v.IsNull(row) || v.Type.Kind == types.Null:
		return append(dst, "null"...)
	case v.Type.Kind == types.Array:
		dst = append(dst, '[')
		for i, end := v.Span(row); i < end; i++ {
			dst = append(w.value(dst, v.Children[0], i), ',')
		}
		return json.CloseWith(dst, ']')
	case v.Type.Kind == types.Row:
		for i, field := range v.Type.Fields {
			w.members = append(w.members, jsonMember{key: inPlace(field.Name), place: i, vector: v.Children[i], row: row})
		}
		return w.sorted(dst, base)
	case v.Type.IsCollection():
		for i, end := v.Span(row); i < end; i++ {
			if v.Children[0].IsNull(i) {
				w.err = errJSONNullKey
			}
			w.members = append(w.members, jsonMember{key: v.Children[0].Bytes(i), place: i, vector: v.Children[1], row: i})
		}
		return w.sorted(dst, base)
	}
	return json.AppendScalar(dst, v, row)
}

// inPlace returns the bytes of a string, which are read-only.
func inPlace(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
