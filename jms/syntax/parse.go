package syntax

// MaxDepth limits how deeply the parts of a text are nested.
const MaxDepth = 100

// At reports whether the current token is this keyword or symbol.
func (l *Lexer) At(reserved string) bool {
	return l.Token.Kind == Reserved && l.Token.Text == reserved
}

// Accept moves past a keyword or symbol, and reports whether it was there.
func (l *Lexer) Accept(reserved string) bool {
	found := l.At(reserved)
	if found {
		l.Advance()
	}
	return found
}

// Expect moves past a keyword or symbol, or fails.
func (l *Lexer) Expect(reserved string) {
	if !l.Accept(reserved) {
		l.Expected(`"` + reserved + `"`)
	}
}

// Expected fails at the current token, and says what should be there.
func (l *Lexer) Expected(what string) {
	l.Fail(l.Token.Start, "expected %s, found %s", what, l.Describe(l.Token))
}

// Nested parses one level down. Past the limit the lexer is at the end, which
// stops the descent.
func Nested[T any](l *Lexer, start int, parse func() T) T {
	l.depth++
	l.CheckDepth(start, 0)
	result := parse()
	l.depth--
	return result
}

// CheckDepth fails if so many more levels would be over [MaxDepth].
func (l *Lexer) CheckDepth(offset, more int) {
	if l.depth+more > MaxDepth {
		l.Fail(offset, "it is nested more than %d levels deep", MaxDepth)
	}
}
