package fn

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"hash"

	"github.com/frazil-dev/frazil/types"
)

func init() {
	register("Hashes",
		digestFunction("MD5", md5.New, "90015098"), digestFunction("SHA1", sha1.New, "a9993e36"),
		digestFunction("SHA224", sha256.New224, "23097d22"), digestFunction("SHA256", sha256.New, "ba7816bf"),
		digestFunction("SHA384", sha512.New384, "cb00753f"), digestFunction("SHA512", sha512.New, "ddaf35a1"),
		Function{
			Name: "SHA2", Syntax: "SHA2(s, bits)", Doc: "Returns the SHA-2 digest with 224, 256, 384 or 512 bits, in hexadecimal.",
			Examples:  []Example{{"SHA2('abc', 256) = SHA256('abc')", "TRUE"}},
			Overloads: []Overload{{Params: []Param{anyBytes, AsBigInt}, Result: types.Sized(types.VarChar, 128), Bind: bindSHA2}},
		})
}

// A digester is one worker's hash.
type digester struct {
	hash hash.Hash
	sum  [sha512.Size]byte
}

func (d *digester) appendHex(dst, s []byte) []byte {
	d.hash.Reset()
	d.hash.Write(s)
	return hex.AppendEncode(dst, d.hash.Sum(d.sum[:0]))
}

func bindDigest(c *Call, newHash func() hash.Hash) error {
	c.Result = types.Sized(types.Char, 2*newHash().Size())
	c.NewKernel = func() Kernel { return BytesToBytes((&digester{hash: newHash()}).appendHex) }
	return nil
}

func digestFunction(name string, newHash func() hash.Hash, startForABC string) Function {
	return Function{
		Name: name, Syntax: name + "(s)", Doc: "Returns the " + name + " digest of a string or binary value, in hexadecimal.",
		Examples:  []Example{{"LEFT(" + name + "('abc'), 8)", startForABC}},
		Overloads: []Overload{{Params: []Param{anyBytes}, Bind: func(c *Call) error { return bindDigest(c, newHash) }}},
	}
}

var (
	sha2Hashes  = map[int64]func() hash.Hash{224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New}
	errSHA2Bits = errors.New("SHA2 takes 224, 256, 384 or 512 bits")
)

func bindSHA2(c *Call) error {
	if bits, ok := c.Args[1].Int(); ok && sha2Hashes[bits] == nil {
		return errSHA2Bits
	}
	c.NewKernel = func() Kernel {
		digesters := map[int64]*digester{}
		for bits, newHash := range sha2Hashes {
			digesters[bits] = &digester{hash: newHash()}
		}
		return BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
			if d := digesters[args[1].Int(row)]; d != nil {
				return d.appendHex(dst, args[0].Bytes(row)), nil
			}
			return nil, errSHA2Bits
		})
	}
	return nil
}
