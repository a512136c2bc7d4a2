// Package checkpoint makes each source record count exactly once in each sink.
//
// A checkpoint has three steps: the sinks make their files durable, a manifest that names them is
// written if absent, and each sink commits them together with its mark. The manifest fences other
// processes; the mark decides what a sink holds. So a crash before the manifest replays the
// records, a crash after it finishes the commit, and a pipeline that has lost its manifests goes
// on from its marks.
package checkpoint

import "github.com/frazil-dev/frazil/connector"

// A Manifest is one checkpoint. Its JSON form is stored.
type Manifest struct {
	ID     string `json:"id"`
	Number int64  `json:"number"`
	// Sinks are in the order of their commits. There are none after a reset.
	Sinks []Entry `json:"sinks"`
	// Watermarks holds each split's watermark, in milliseconds since 1970.
	Watermarks []SplitWatermark `json:"watermarks,omitempty"`
}

// An Entry is one sink's share of a checkpoint.
type Entry struct {
	Sink string `json:"sink"`
	// Target is connector.State.Target, and empty for a sink that is no ledger.
	Target string `json:"target,omitempty"`
	// Preceding is the id of the mark that the sink had, if any.
	Preceding string `json:"preceding,omitempty"`
	// Mark says what the sink holds once this checkpoint is committed.
	Mark connector.Mark `json:"mark"`
	// Commit is false if the sink has nothing new to show, and so keeps the preceding mark.
	Commit  bool             `json:"commit,omitempty"`
	Pending []byte           `json:"pending,omitempty"`
	Counts  connector.Counts `json:"counts,omitzero"`
}

// A SplitWatermark is how far event time has got in one split.
type SplitWatermark struct {
	Source    string `json:"source"`
	Stream    string `json:"stream"`
	Partition int32  `json:"partition"`
	Millis    int64  `json:"millis"`
}

// entry returns a sink's share, or nil. m may be nil.
func (m *Manifest) entry(sink string) *Entry {
	if m != nil {
		for i := range m.Sinks {
			if m.Sinks[i].Sink == sink {
				return &m.Sinks[i]
			}
		}
	}
	return nil
}

func markID(mark *connector.Mark) string {
	if mark == nil {
		return ""
	}
	return mark.ID
}
