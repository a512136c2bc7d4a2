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
