package rowwise

import (
	"bytes"
	"testing"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func TestAppendTextChecksEveryByteAndNoOther(t *testing.T) {
	const size = 10 * stride
	v := vec.New(types.Type{Kind: types.VarChar})
	v.Data = make([]byte, 0, 2*size)
	for n := range size {
		for bad := range size {
			buffer := bytes.Repeat([]byte("0123456789"), stride)
			buffer[bad] = 0xff
			v.Reset()
			v.AppendString("first")
			ok := AppendText(v, buffer[:n], false)
			if ok != (bad >= n) || ok && !bytes.Equal(v.Bytes(1), buffer[:n]) || !ok && (v.Len() != 1 || string(v.Data) != "first") {
				t.Fatalf("%d bytes, with a bad one at %d: got %v and %q", n, bad, ok, v.Data)
			}
		}
	}
}
