package fn

import "github.com/frazil-dev/frazil/types"

func init() {
	register("Strings", Function{
		Name: "||", Syntax: "a || b", Doc: "Joins two strings, or two binary values.",
		Examples: []Example{{"'fra' || 'zil'", "frazil"}, {"'a' || CAST(NULL AS STRING)", "NULL"}},
		Overloads: []Overload{
			{Params: []Param{AString, AString}, Variadic: true, Kernel: concatenate, Bind: bindJoinedLength},
			{Params: []Param{ABinary, ABinary}, Variadic: true, Kernel: concatenate, Bind: bindJoinedLength},
		},
	}, Function{
		Name: "CONCAT", Syntax: "CONCAT(a, b, ...)", Doc: "Joins strings. It is NULL if any of them is.",
		Examples: []Example{{"CONCAT('a', '-', 'b')", "a-b"}},
		Overloads: []Overload{
			{Params: []Param{AString}, Variadic: true, Result: stringType, Kernel: concatenate},
			{Params: []Param{ABinary}, Variadic: true, Result: bytesType, Kernel: concatenate},
		},
	})
}

// bindJoinedLength gives a type as long as all the arguments, which is padded only if they all are.
func bindJoinedLength(c *Call) error {
	c.Result = c.Args[0].Type
	for _, arg := range c.Args[1:] {
		c.Result.Kind = max(c.Result.Kind, arg.Type.Kind)
		c.Result.Precision = min(c.Result.Precision+arg.Type.Precision, types.MaxLength)
	}
	return nil
}

var concatenate = BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
	for _, arg := range args {
		dst = append(dst, arg.Bytes(row)...)
	}
	return dst, nil
})
