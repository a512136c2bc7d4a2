package result

import (
	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// jsonLines is an object for each row, or {"op": kind, "row": object} for each change.
type jsonLines struct {
	encoder format.Encoder
	changes bool
}

func newJSONLines(env connector.Env, row types.Type, changes bool) (layout, error) {
	newEncoder, err := json.Format.Encoders(option.NewSet(map[string]string{
		"encode.decimal-as-plain-number": "true",
		"map-null-key.mode":              "LITERAL",
	}), env.Schema(row, row))
	if err != nil {
		return nil, err
	}
	return jsonLines{newEncoder(), changes}, nil
}

func (j jsonLines) rows(dst []byte, b *vec.Batch) (_ []byte, err error) {
	for _, row := range b.Rows() {
		if j.changes {
			dst = append(append(append(dst, `{"op":"`...), b.Kind(row).String()...), `","row":`...)
		}
		if dst, err = j.encoder.Append(dst, b, int(row)); err != nil {
			return dst, err
		}
		if j.changes {
			dst = append(dst, '}')
		}
		dst = append(dst, '\n')
	}
	return dst, nil
}

func (jsonLines) end(dst []byte) []byte { return dst }
