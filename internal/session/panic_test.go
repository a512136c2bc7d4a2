package session_test

import (
	"context"
	"testing"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/session"
	"github.com/frazil-dev/frazil/vec"
)

// A panickingSink panics in the method that it names.
type panickingSink string

func (s panickingSink) reach(method string) error {
	if string(s) == method {
		panic("fault in " + method)
	}
	return nil
}

func (s panickingSink) Open(context.Context) error  { return s.reach("Open") }
func (s panickingSink) Write(int, *vec.Batch) error { return s.reach("Write") }
func (panickingSink) Ordered() bool                 { return true }
func (panickingSink) Close() error                  { return nil }

func (s panickingSink) Seal() connector.Prepare {
	return func(context.Context) ([]byte, error) { return nil, s.reach("Prepare") }
}

func TestAPanicIsAnErrorAndLosesNothing(t *testing.T) {
	w := newWorld(t)
	w.send(0, 30)
	script := w.bounded(`CREATE TABLE other (id INT) WITH ('connector' = 'panicking');
		EXECUTE STATEMENT SET BEGIN ` + copyAll + ` INSERT INTO other SELECT id FROM events; END;`)
	failingIn := func(sink panickingSink) tweak {
		return func(c *session.Config) {
			c.Connectors = []connector.Connector{{Name: "panicking", NewSink: func(connector.Env, connector.Table) (connector.Sink, error) {
				return sink, sink.reach("NewSink")
			}}}
		}
	}
	for _, method := range []panickingSink{"NewSink", "Open", "Write", "Prepare"} {
		w.wantError(w.try(script, failingIn(method)), "internal error: fault in "+string(method))
	}
	w.run(script, failingIn(""))
	w.wantRows("sink", ids(0, 30))
}
