package fn

import (
	"errors"
	"strconv"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/internal/jsonpath"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// The planner passes these functions their clauses as arguments, with the defaults filled in. A
// RETURNING clause arrives as a NULL of its type.
func init() {
	clause := ASymbol()
	register("JSON", Function{
		Name: "JSON_EXISTS", Syntax: "JSON_EXISTS(json, path [TRUE | FALSE | UNKNOWN | ERROR ON ERROR])",
		Doc: "Tells whether a path finds a value other than null. For a strict path, finding none is an error, " +
			"which gives FALSE by default.",
		Examples: []Example{
			{`JSON_EXISTS('{"a": 1}', '$.a')`, "TRUE"}, {`JSON_EXISTS('{"a": 1}', 'strict $.b' UNKNOWN ON ERROR)`, "NULL"},
		},
		Overloads: []Overload{{Params: []Param{AString, AString, clause}, Result: booleanType, Nulls: Handled, Bind: bindJSONExists}},
	}, Function{
		Name:   "JSON_VALUE",
		Syntax: "JSON_VALUE(json, path [RETURNING type] [NULL | ERROR | DEFAULT x ON EMPTY] [NULL | ERROR | DEFAULT x ON ERROR])",
		Doc: "Returns the scalar at a path, as STRING, BOOLEAN, INT or DOUBLE. If there is none, a lax path is empty " +
			"and a strict one is an error; both give NULL by default. A scalar that does not fit the type always fails.",
		Examples: []Example{
			{`JSON_VALUE('{"a": [1, 2]}', '$.a[1]' RETURNING INT)`, "2"},
			{`JSON_VALUE('{}', 'lax $.a' DEFAULT 'none' ON EMPTY)`, "none"},
		},
		Overloads: []Overload{{Params: []Param{AString, AString, Anything, clause, Anything, clause, Anything},
			Nulls: Handled, Bind: bindJSONValue}},
	}, Function{
		Name: "JSON_QUERY",
		Syntax: "JSON_QUERY(json, path [RETURNING ARRAY<STRING>] [WITHOUT | WITH [CONDITIONAL] [ARRAY] WRAPPER] " +
			"[NULL | ERROR | EMPTY ARRAY | EMPTY OBJECT ON EMPTY] [... ON ERROR])",
		Doc: "Returns the array or object at a path, with its keys sorted. A wrapper puts the value in an array; " +
			"a conditional one does so unless it is an array already.",
		Examples: []Example{
			{`JSON_QUERY('{"a": [{"n": 1}, {"n": 5}]}', '$.a[?(@.n > 2)]')`, `[{"n":5}]`},
			{`JSON_QUERY('{"a": 1}', '$.a' WITH CONDITIONAL ARRAY WRAPPER)`, "[1]"},
		},
		Overloads: []Overload{{Params: []Param{AString, AString, Anything, clause, clause, clause}, Nulls: Handled, Bind: bindJSONQuery}},
	})
}

var (
	errJSONEmpty     = errors.New("the JSON path finds no value, and the call says ERROR ON EMPTY")
	errJSONScalar    = errors.New("the JSON path finds a scalar, where an array or object is needed")
	errJSONNotScalar = errors.New("the JSON path finds an array or object, where a scalar is needed")
	errJSONNotArray  = errors.New("the JSON path finds an object, where an array is needed")
	errJSONType      = errors.New("the JSON value does not fit the RETURNING type")
	errJSONTrailing  = errors.New("more text follows the JSON value")
	errJSONSurrogate = errors.New("the JSON text has half of a UTF-16 surrogate pair, which is no character")
)

// A jsonSearch is one worker's state for a function of a document and a path.
type jsonSearch struct {
	finder   jsonpath.Finder
	strict   bool
	pathText []byte
	path     *jsonpath.Path
	pathErr  error
}

// A jsonMatch is what a path finds in one row: a value, or the cause for ON ERROR, or neither.
type jsonMatch struct {
	json.Value
	lax bool
	err error
}

// bindJSONSearch makes a kernel that has add append a row's result for its match.
func bindJSONSearch(c *Call, add func(f *Frame, row int, m jsonMatch) error) error {
	if text, ok := c.Args[1].Text(); ok {
		if _, err := jsonpath.Parse(text); err != nil && (c.Strict || errors.Is(err, jsonpath.ErrUnsupported)) {
			return err
		}
	}
	strict := c.Strict
	c.NewKernel = func() Kernel {
		s := &jsonSearch{strict: strict}
		return func(f *Frame) {
			f.Each(func(row int) error {
				if f.Args[0].IsNull(row) || f.Args[1].IsNull(row) {
					return ErrNull
				}
				m, err := s.find(f.Args[0].Bytes(row), f.Args[1].Bytes(row))
				if err != nil {
					return err
				}
				return add(f, row, m)
			})
		}
	}
	return nil
}

// find returns the errors that no ON ERROR clause covers.
func (s *jsonSearch) find(document, path []byte) (m jsonMatch, err error) {
	if s.path == nil || string(path) != string(s.pathText) {
		s.pathText = append(s.pathText[:0], path...)
		s.path, s.pathErr = jsonpath.Parse(string(path))
	}
	if m.lax, m.err = s.path.Lax, s.pathErr; m.err == nil {
		m.Value, m.err = s.finder.Find(document, s.path)
	} else if m.lax && !errors.Is(m.err, jsonpath.ErrUnsupported) {
		if _, err := s.finder.Parse(document, json.Nowhere); err != nil {
			m.err = nil // Flink gives up on the document before it reads the path
		}
	}
	switch {
	case m.err == nil:
		if s.strict && m.Kind != json.Missing {
			err = jsonLoss(&s.finder.Parser)
		}
	case errors.Is(m.err, jsonpath.ErrUnsupported), errors.Is(m.err, jsonpath.ErrTooCostly):
		err = m.err
	case errors.Is(m.err, json.ErrTooDeep) && s.strict:
		err = m.err
	case errors.Is(m.err, json.ErrTooDeep) && m.lax:
		m.err = nil
	}
	return m, err
}

// jsonLoss says what Flink would drop from the text that was last parsed, or make up.
func jsonLoss(p *json.Parser) error {
	switch {
	case p.Trailing:
		return errJSONTrailing
	case p.Replaced:
		return errJSONSurrogate
	}
	return nil
}

// reject makes a match of the wrong shape empty for a lax path, and an error for a strict one.
func (m *jsonMatch) reject(cause error) {
	if m.Value = (json.Value{}); !m.lax {
		m.err = cause
	}
}

func bindJSONExists(c *Call) error {
	onError := c.Args[2].Symbol
	return bindJSONSearch(c, func(f *Frame, _ int, m jsonMatch) error {
		switch {
		case m.err == nil:
			vec.Append(f.Out, m.Kind != json.Missing)
		case onError == "ERROR":
			return m.err
		case onError == "UNKNOWN":
			return ErrNull
		default:
			vec.Append(f.Out, onError == "TRUE")
		}
		return nil
	})
}

func bindJSONValue(c *Call) error {
	const onEmpty, onError = 3, 5 // each is followed by its default
	c.Result = c.Args[2].Type.Nullable()
	if kind := c.Result.Kind; kind != types.VarChar && kind != types.Boolean && kind != types.Int && kind != types.Double {
		return diag.Newf("JSON_VALUE returns STRING, BOOLEAN, INT or DOUBLE, not %s", c.Result).
			Hintf("write CAST(JSON_VALUE(json, path) AS %s)", c.Result)
	}
	for _, i := range []int{onEmpty + 1, onError + 1} {
		if fallback := c.Args[i].Type; !c.Result.IsString() && !CanAssign(fallback, c.Result) {
			return diag.Newf("the DEFAULT of JSON_VALUE is %s, and the result is %s", fallback.Nullable(), c.Result)
		}
		c.CastArg(i, types.Of(c.Result.Kind))
	}
	args := c.Args
	return bindJSONSearch(c, func(f *Frame, row int, m jsonMatch) error {
		if !m.IsScalar() {
			m.reject(errJSONNotScalar)
		}
		if m.Kind != json.Missing {
			return appendJSONScalar(f.Out, &m.Value)
		}
		clause, cause := onEmpty, errJSONEmpty
		if m.err != nil {
			clause, cause = onError, m.err
		}
		if args[clause].Symbol == "ERROR" {
			return cause
		}
		f.Args[clause+1].AppendTo(f.Out, row)
		return nil
	})
}

// appendJSONScalar adds a value that is not null to a vector of one of JSON_VALUE's types.
func appendJSONScalar(dst *vec.Vector, v *json.Value) error {
	switch kind := dst.Type.Kind; {
	case kind == types.VarChar:
		appendJSONText(dst, v)
	case kind == types.Boolean && v.Kind == json.Boolean:
		vec.Append(dst, v.Text[0] == 't')
	case kind == types.Int && v.Kind == json.Number:
		n, err := strconv.ParseInt(view(v.Text), 10, 32)
		if err != nil {
			return errJSONType
		}
		vec.Append(dst, int32(n))
	case kind == types.Double && v.Kind == json.Number:
		x, err := strconv.ParseFloat(view(v.Text), 64)
		if err != nil {
			return errJSONType
		}
		if x == 0 {
			x = 0 // Flink reads a decimal first, and that has no negative zero
		}
		vec.Append(dst, x)
	default:
		return errJSONType
	}
	return nil
}

// appendJSONText adds a string's characters, or any other value's JSON text.
func appendJSONText(dst *vec.Vector, v *json.Value) {
	switch v.Kind {
	case json.Null:
		dst.AppendNull()
	case json.String:
		dst.AppendBytes(v.Text)
	default:
		dst.Data = json.AppendSorted(dst.Data, v)
		dst.EndBytes()
	}
}

func bindJSONQuery(c *Call) error {
	c.Result = c.Args[2].Type.Nullable()
	wrapper, onEmpty, onError := c.Args[3].Symbol, c.Args[4].Symbol, c.Args[5].Symbol
	asArray := c.Result.Kind == types.Array && c.Result.Element().Kind == types.VarChar
	switch {
	case !asArray && c.Result.Kind != types.VarChar:
		return diag.Newf("JSON_QUERY returns STRING or ARRAY<STRING>, not %s", c.Result)
	case asArray && (onEmpty == "EMPTY OBJECT" || onError == "EMPTY OBJECT"):
		return diag.Newf("JSON_QUERY cannot return EMPTY OBJECT as %s", c.Result).Hintf("write EMPTY ARRAY")
	case asArray:
		c.Result = types.ArrayOf(c.Result.Element().Nullable())
	}
	return bindJSONSearch(c, func(f *Frame, _ int, m jsonMatch) error {
		switch {
		case m.Kind == json.Missing:
		case wrapper == "UNCONDITIONAL" || wrapper == "CONDITIONAL" && m.Kind != json.Array:
			appendJSONResult(f.Out, &json.Value{Kind: json.Array, Items: []json.Value{m.Value}})
			return nil
		case m.IsScalar():
			m.reject(errJSONScalar)
		case asArray && m.Kind == json.Object:
			m.err = errJSONNotArray
		default:
			appendJSONResult(f.Out, &m.Value)
			return nil
		}
		clause, cause := onEmpty, errJSONEmpty
		if m.err != nil {
			clause, cause = onError, m.err
		}
		switch clause {
		case "ERROR":
			return cause
		case "EMPTY ARRAY":
			appendJSONResult(f.Out, &json.Value{Kind: json.Array})
		case "EMPTY OBJECT":
			appendJSONResult(f.Out, &json.Value{Kind: json.Object})
		default:
			return ErrNull
		}
		return nil
	})
}

// appendJSONResult adds a row of STRING or ARRAY<STRING>.
func appendJSONResult(dst *vec.Vector, v *json.Value) {
	if dst.Type.Kind != types.Array {
		appendJSONText(dst, v)
		return
	}
	for i := range v.Items {
		appendJSONText(dst.Children[0], &v.Items[i])
	}
	dst.EndCollection()
}
