package fn

import "github.com/frazil-dev/frazil/types"

func init() {
	register("Collections", Function{
		Name: "ARRAY_JOIN", Syntax: "ARRAY_JOIN(array, delimiter [, replacement])",
		Doc:      "Joins an array of strings. A NULL element is left out, unless a replacement is given.",
		Examples: []Example{{"ARRAY_JOIN(ARRAY['a', NULL, 'b'], '+')", "a+b"}, {"ARRAY_JOIN(ARRAY['a', NULL], '+', '?')", "a+?"}},
		Overloads: []Overload{{Params: []Param{anArrayOfStrings, AString, AString}, Optional: 1, Result: stringType,
			Kernel: BytesRows(joinArray)}},
	})
}

func anArrayOfStrings(a Arg) (types.Type, bool) {
	return a.Type, a.Type.Kind == types.Array && a.Type.Element().IsString()
}

func joinArray(dst []byte, args []Input, row int) ([]byte, error) {
	var delimiter []byte
	for elements, i, to := elementsOf(args[0], row); i < to; i++ {
		piece := elements.Bytes(i)
		if elements.IsNull(i) {
			if len(args) < 3 {
				continue
			}
			piece = args[2].Bytes(row)
		}
		dst, delimiter = append(append(dst, delimiter...), piece...), args[1].Bytes(row)
	}
	return dst, nil
}
