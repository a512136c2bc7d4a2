package conformance

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/frazil-dev/frazil/types"
)

// Canonical respells a JSON value of a type so that equal values have equal text. Keys are sorted,
// and a FLOAT or DOUBLE gets its shortest digits. A decimal keeps its text, and so its scale.
func Canonical(text string, t types.Type) (string, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return "", err
	}
	canonical, err := json.Marshal(shortenFloats(value, t))
	return string(canonical), err
}

func shortenFloats(value any, t types.Type) any {
	switch v := value.(type) {
	case json.Number:
		bits := map[types.Kind]int{types.Float: 32, types.Double: 64}[t.Kind]
		if f, err := strconv.ParseFloat(string(v), bits); t.IsFloating() && err == nil {
			return json.Number(strconv.FormatFloat(f, 'g', -1, bits))
		}
	case []any:
		for i := range v {
			if t.Kind == types.Array {
				v[i] = shortenFloats(v[i], t.Element())
			}
		}
	case map[string]any:
		for key := range v {
			if t.Kind == types.Map {
				v[key] = shortenFloats(v[key], t.Value())
			} else if i := t.FieldIndex(key); i >= 0 {
				v[key] = shortenFloats(v[key], t.Fields[i].Type)
			}
		}
	}
	return value
}
