package fn

import (
	"errors"
	"fmt"
	"strings"
)

// unreadable returns the outcome for input that Flink silently turns into NULL.
func (e Env) unreadable(err error) error {
	if e.Strict {
		return err
	}
	return ErrNull
}

// mostPrepared is how many texts a worker remembers for one argument.
const mostPrepared = 256

// A prepared is a text argument, such as a pattern or a zone's name, that is compiled before use:
// once if it is a constant, and otherwise once for each text that a worker meets. Each worker
// needs its own copy, made before the first use.
type prepared[T any] struct {
	arg      int
	compile  func(string) (T, error)
	invalid  error
	constant *outcome[T]
	seen     map[string]outcome[T]
}

type outcome[T any] struct {
	value T
	err   error
}

// prepare sets up argument i, which is the text absent if the call leaves it out. A row whose
// text does not compile gets the error invalid, since compile's own may quote the text. Such a
// constant refuses the call, unless invalid is ErrNull. Unsupported syntax is never NULL.
func prepare[T any](c *Call, i int, absent string, invalid error, compile func(string) (T, error)) (prepared[T], error) {
	p := prepared[T]{arg: i, compile: compile, invalid: invalid}
	text, constant := absent, i >= len(c.Args)
	if !constant {
		text, constant = c.Args[i].Text()
	}
	if !constant {
		return p, nil
	}
	compiled, err := compile(text)
	p.constant = &outcome[T]{compiled, p.rowError(err)}
	if err != nil && !errors.Is(p.constant.err, ErrNull) {
		return p, fmt.Errorf("argument %d of %s: %w", i+1, c.Name, err)
	}
	return p, nil
}

var errUnsupportedText = errors.New("a pattern uses syntax that is not supported")

func (p *prepared[T]) rowError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errors.ErrUnsupported):
		return errUnsupportedText
	}
	return p.invalid
}

// at returns the compiled argument of a row.
func (p *prepared[T]) at(args []Input, row int) (T, error) {
	if p.constant != nil {
		return p.constant.value, p.constant.err
	}
	known, ok := p.seen[args[p.arg].Text(row)]
	if !ok {
		if p.seen == nil || len(p.seen) == mostPrepared {
			p.seen = map[string]outcome[T]{}
		}
		text := strings.Clone(args[p.arg].Text(row))
		compiled, err := p.compile(text)
		known = outcome[T]{compiled, p.rowError(err)}
		p.seen[text] = known
	}
	return known.value, known.err
}

// bytesWith and fixedWith are BytesRows and FixedRows for a function with a prepared argument.

func bytesWith[T any](p prepared[T], op func(dst []byte, arg T, args []Input, row int) ([]byte, error)) func() Kernel {
	return func() Kernel {
		p := p
		return BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
			arg, err := p.at(args, row)
			if err != nil {
				return nil, err
			}
			return op(dst, arg, args, row)
		})
	}
}

func fixedWith[T any, R int32 | int64](p prepared[T], op func(arg T, args []Input, row int) (R, error)) func() Kernel {
	return func() Kernel {
		p := p
		return FixedRows(func(args []Input, row int) (R, error) {
			arg, err := p.at(args, row)
			if err != nil {
				return 0, err
			}
			return op(arg, args, row)
		})
	}
}
