package selector

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"jetbus/jms"
)

const whiteSpace = " \t\f\r\n"

var (
	keywords = []string{"AND", "BETWEEN", "ESCAPE", "FALSE", "IN", "IS", "LIKE", "NOT", "NULL", "OR", "TRUE"}
	// A symbol precedes those that it starts with.
	symbols = []string{"<>", "<=", ">=", "<", ">", "=", "+", "-", "*", "/", "%", "(", ")", ","}
)

type tokenKind uint8

const (
	endToken      tokenKind = iota
	reservedToken           // a keyword or a symbol
	identifierToken
	stringToken
	exactToken
	approximateToken
)

type token struct {
	kind tokenKind
	// text is without quotes, and in upper case for a keyword.
	text       string
	start, end int
}

// lexer remembers the first failure, its own or the parser's, and is at the end
// from then on. So the parser checks for an error once, when it is done.
type lexer struct {
	source string
	// lastLine is the offset at which the last line starts.
	lastLine int
	token    token
	err      error
}

func newLexer(source string) lexer {
	l := lexer{source: source, lastLine: strings.LastIndexAny(source, "\r\n") + 1}
	for offset, c := range source {
		if c == utf8.RuneError && !strings.HasPrefix(source[offset:], string(utf8.RuneError)) {
			l.fail(offset, "the text is not valid UTF-8")
		}
	}
	l.advance()
	return l
}

func (l *lexer) fail(offset int, format string, args ...any) {
	if l.err == nil {
		l.err = jms.Errorf(jms.Invalid, "invalid selector at character %d: %s",
			utf8.RuneCountInString(l.source[:offset])+1, fmt.Sprintf(format, args...))
	}
	l.token = token{start: len(l.source), end: len(l.source)}
}

// describe names a token in an error.
func (l *lexer) describe(t token) string {
	const longest = 40
	switch source := l.source[t.start:t.end]; {
	case t.kind == endToken:
		return "the end"
	case utf8.RuneCountInString(source) > longest:
		return fmt.Sprintf("%.*q...", longest, source)
	default:
		return fmt.Sprintf("%q", source)
	}
}

// advance returns the current token and moves to the next.
func (l *lexer) advance() token {
	current := l.token
	start := l.skipBlank(current.end)
	kind, text, length := l.scan(start)
	if l.err == nil {
		l.token = token{kind: kind, text: text, start: start, end: start + length}
	}
	return current
}

func (l *lexer) skipBlank(offset int) int {
	for {
		rest := strings.TrimLeft(l.source[offset:], whiteSpace)
		offset = len(l.source) - len(rest)
		length := l.lineCommentLength(offset)
		if strings.HasPrefix(rest, "/*") {
			inside := strings.Index(rest[2:], "*/")
			if inside < 0 {
				l.fail(offset, "the comment is not closed with */")
				return len(l.source)
			}
			length = inside + len("/**/")
		}
		if length == 0 {
			return offset
		}
		offset += length
	}
}

// lineCommentLength is zero if no comment starts at the offset. JMS itself has
// none, and there 5--3 is 8. So on the last line, where Qpid JMS sees no comment
// either, -- needs a space after it to start one.
func (l *lexer) lineCommentLength(offset int) int {
	rest := l.source[offset:]
	switch comment, ok := strings.CutPrefix(rest, "--"); {
	case ok && offset < l.lastLine:
		return strings.IndexAny(rest, "\r\n")
	case ok && (comment == "" || strings.Contains(whiteSpace, comment[:1])):
		return len(rest)
	default:
		return 0
	}
}

func (l *lexer) scan(start int) (kind tokenKind, text string, length int) {
	rest := l.source[start:]
	c, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return endToken, "", 0
	case c == '\'':
		text, length = l.scanQuoted(start, "string")
		return stringToken, text, length
	case c == '"':
		text, length = l.scanQuoted(start, "identifier")
		return identifierToken, text, length
	case isIdentifierStart(c):
		kind, text = scanWord(rest)
		return kind, text, len(text)
	case startsNumber(rest):
		kind, text = scanNumber(rest)
		return kind, text, len(text)
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			return reservedToken, symbol, len(symbol)
		}
	}
	if strings.HasPrefix(rest, "!=") {
		l.fail(start, "!= is not an operator; use <>")
	} else {
		l.fail(start, "unexpected character %q", c)
	}
	return endToken, "", 0
}

// scanQuoted reads up to the closing quote. A doubled quote stands for one.
func (l *lexer) scanQuoted(start int, what string) (text string, length int) {
	rest := l.source[start:]
	quote := rest[:1]
	for length = 1; ; length++ {
		next := strings.Index(rest[length:], quote)
		if next < 0 {
			l.fail(start, "the %s is not closed with %s", what, quote)
			return "", 0
		}
		length += next + 1
		if !strings.HasPrefix(rest[length:], quote) {
			return strings.ReplaceAll(rest[1:length-1], quote+quote, quote), length
		}
	}
}

func scanWord(text string) (tokenKind, string) {
	word := text[:len(text)-len(strings.TrimLeftFunc(text, isIdentifierPart))]
	// The lengths differ if a letter such as the dotless ı turned into ASCII.
	if upper := strings.ToUpper(word); len(upper) == len(word) && slices.Contains(keywords, upper) {
		return reservedToken, upper
	}
	return identifierToken, word
}

// isIdentifierStart is Java's Character.isJavaIdentifierStart.
func isIdentifierStart(c rune) bool {
	return unicode.IsLetter(c) || unicode.In(c, unicode.Nl, unicode.Sc, unicode.Pc)
}

// isIdentifierPart is Java's, less the control characters that Java ignores.
func isIdentifierPart(c rune) bool {
	return isIdentifierStart(c) || unicode.In(c, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Cf)
}
