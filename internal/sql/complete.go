package sql

// Complete reports whether text ends with the semicolon of a statement, so that
// a shell can stop asking for more. It does not say that the statement is valid.
func Complete(text string) bool {
	var (
		lex      = lexer{text: text}
		previous token
		starting = true // the next token starts a statement
		complete bool
		inSet    bool
	)
	for {
		t := lex.next()
		switch {
		case t.kind == tokEOF:
			return complete
		case t.kind == tokUnclosed:
			return false
		case t.is("SET") && previous.is("STATEMENT"):
			inSet = true
		case t.is("SET") && starting:
			if t = lex.setting("="); t.kind == tokString {
				if t = lex.next(); t.is("=") {
					t = lex.setting("")
				}
			}
		case t.is("END") && (starting || previous.is("BEGIN")):
			inSet = false
		}
		starting = t.is(";")
		complete = starting && !inSet
		previous = t
	}
}
