package kafka

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// franz-go allocates each response afresh, and clearing and collecting a topic's every byte costs
// as much as decoding it. So the connection reads a large Fetch response into a reused buffer and
// hands the client a ticket in its place, which fetchResponse redeems.

const (
	// minLentBytes is the size of the smallest response that is worth a whole buffer.
	minLentBytes = 128 << 10
	// lentBytes is the size of a buffer: the most that is asked for, and room to describe it.
	lentBytes = maxResponseBytes + 128<<10
	// frameBytes is the size and the correlation id, with which every response starts.
	frameBytes = 8
	// firstFlexibleFetch is the version of Fetch whose response header ends with tagged fields.
	firstFlexibleFetch = 12
)

// ticketMark starts a ticket. In a real response these bytes would be a negative throttle time.
var ticketMark = []byte("\xffticket")

var responseBuffers = sync.Pool{New: func() any { return &loan{buffer: make([]byte, lentBytes)} }}

// A loan is a response in a reused buffer. A nil loan stands for one in memory of its own.
type loan struct {
	buffer, body []byte
	holders      atomic.Int32
}

func (l *loan) hold() {
	if l != nil {
		l.holders.Add(1)
	}
}

// release ends one hold. Forgetting it only leaves the buffer to the collector.
func (l *loan) release() {
	if l != nil && l.holders.Add(-1) == 0 {
		responseBuffers.Put(l)
	}
}

// A lender keeps the responses of one client between the connection and the request.
type lender struct {
	tickets atomic.Uint64
	waiting sync.Map // of *loan, by ticket
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

func (l *lender) dialer(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &lendingConn{Conn: conn, lender: l}, nil
	}
}

// A lendingConn has one Fetch in flight at most, and no other request beside it.
type lendingConn struct {
	net.Conn
	lender *lender
	// awaited is the Fetch whose response comes next, if one does.
	awaited atomic.Pointer[fetchHeader]
	// unread is what the client is given before anything more from the broker.
	unread []byte
}

type fetchHeader struct {
	version     uint16
	correlation uint32
}

// Write takes one whole request: its size, key, version and correlation id come first.
func (c *lendingConn) Write(request []byte) (int, error) {
	if len(request) >= 12 && binary.BigEndian.Uint16(request[4:]) == uint16(kmsg.Fetch) {
		c.awaited.Store(&fetchHeader{binary.BigEndian.Uint16(request[6:]), binary.BigEndian.Uint32(request[8:])})
	}
	return c.Conn.Write(request)
}

func (c *lendingConn) Read(into []byte) (n int, err error) {
	if fetch := c.awaited.Swap(nil); fetch != nil {
		if c.unread, err = c.readResponse(fetch); err != nil {
			return 0, err
		}
	}
	if len(c.unread) == 0 {
		return c.Conn.Read(into)
	}
	n = copy(into, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// readResponse returns a ticket for the whole of a response, or else its start as it came.
func (c *lendingConn) readResponse(fetch *fetchHeader) ([]byte, error) {
	header := make([]byte, frameBytes, 32)
	if fetch.version >= firstFlexibleFetch {
		header = append(header, 0)
	}
	if _, err := io.ReadFull(c.Conn, header); err != nil {
		return nil, err
	}
	size := int64(binary.BigEndian.Uint32(header)) + 4 - int64(len(header))
	tagged := len(header) > frameBytes && header[frameBytes] != 0
	if size < minLentBytes || size > lentBytes || tagged || binary.BigEndian.Uint32(header[4:]) != fetch.correlation {
		return header, nil
	}
	l := responseBuffers.Get().(*loan)
	l.body = l.buffer[:size]
	if _, err := io.ReadFull(c.Conn, l.body); err != nil {
		return nil, err
	}
	l.hold()
	ticket := c.lender.tickets.Add(1)
	c.lender.waiting.Store(ticket, l)
	frame := binary.BigEndian.AppendUint64(append(header, ticketMark...), ticket)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame, nil
}

// A fetchRequest is answered by a fetchResponse.
type fetchRequest struct {
	*kmsg.FetchRequest
	lender *lender
	// byName is for topics that have no id.
	byName bool
}

func (r fetchRequest) MaxVersion() int16 {
	if r.byName {
		return firstFetchByID - 1
	}
	return r.FetchRequest.MaxVersion()
}

func (r fetchRequest) ResponseKind() kmsg.Response {
	return &fetchResponse{FetchResponse: r.FetchRequest.ResponseKind().(*kmsg.FetchResponse), lender: r.lender}
}

// A fetchResponse has one hold on its loan.
type fetchResponse struct {
	*kmsg.FetchResponse
	lender *lender
	loan   *loan
}

func (r *fetchResponse) ReadFrom(body []byte) error {
	if ticket, ok := bytes.CutPrefix(body, ticketMark); ok && len(ticket) == 8 {
		found, ok := r.lender.waiting.LoadAndDelete(binary.BigEndian.Uint64(ticket))
		if !ok {
			return errors.New("the response to a fetch is corrupt")
		}
		r.loan = found.(*loan)
		body = r.loan.body
	}
	return r.FetchResponse.ReadFrom(body)
}
