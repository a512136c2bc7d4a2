package format

// A LineDecoder is a Decoder of a format whose files hold one record on each line.
type LineDecoder interface {
	Decoder
	// Whole reports whether a line that has no line ending yet is certainly a finished record.
	// A line that is not whole gives no rows.
	Whole(line []byte) bool
	// CheckLayout looks at the start of a file, which is all of it if complete is set. It returns
	// an error if the records there run over several lines.
	CheckLayout(start []byte, complete bool) error
}

// A Framer is a Decoder of a text format that says for itself where the records of a file end. No
// line is taken for blank on its behalf, and a record is never known to be whole without its ending.
type Framer interface {
	Decoder
	// Frame appends to spans the records in data that have their endings, up to limit spans in
	// all. data starts with a record. With final set, nothing follows data, so its last record
	// needs no ending.
	Frame(spans []Span, data []byte, limit int, final bool) []Span
	// Preamble looks at the start of a file, which is all of it if complete is set. It returns the
	// number of bytes before the first record, or an error if the file is laid out in another way.
	Preamble(start []byte, complete bool) (int, error)
	// WantsUTF8 reports whether a file that starts with the byte order mark of UTF-16 is converted.
	WantsUTF8() bool
}

// A Span is the place of a record in some text. The record starts where the one before has its Next.
type Span struct {
	// End is where the record's value ends, or Skipped. Next is past its line ending.
	End, Next int32
}

// Skipped is the Span.End of text that is no record, such as a comment.
const Skipped = -1

// ByteOrderMark may start a text in UTF-8.
const ByteOrderMark = "\ufeff"
