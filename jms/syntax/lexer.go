// Package syntax is what JMS selectors and Service Bus rules have in common as
// dialects of SQL: the lexer, the steps of a parser, and LIKE patterns.
//
// The texts are a client's, so the work is bounded: a parser descends at most
// [MaxDepth] levels, and a pattern takes at most its length times the string's.
package syntax

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"jetbus/jms"
)

// WhiteSpace separates tokens.
const WhiteSpace = " \t\f\r\n"

// Dialect is what the lexer has to know of a language.
type Dialect struct {
	// Keywords are in upper case. A symbol precedes those that it starts with.
	Keywords, Symbols []string
	// ScanNumber returns the number that a text starts with.
	ScanNumber func(text string) (Kind, string)
	// Brackets admits [identifiers], Parameters admits @parameters, and Hyphens admits hyphenated-identifiers.
	Brackets, Parameters, Hyphens bool
}

// Kind is the kind of a [Token].
type Kind uint8

// The kinds of token.
const (
	End      Kind = iota
	Reserved      // a keyword or a symbol
	Identifier
	Parameter
	String
	Exact
	Approximate
)

// Token is a word of the source.
type Token struct {
	Kind Kind
	// Text is without quotes or @, and in upper case for a keyword.
	Text string
	// Start and End are offsets in bytes.
	Start, End int
}

// Lexer remembers the first failure, its own or the parser's, and is at the end
// from then on. So the parser checks Err once, when it is done.
type Lexer struct {
	Token Token
	Err   error

	dialect      *Dialect
	what, source string
	// lastLine is the offset at which the last line starts.
	lastLine int
	depth    int
}

// NewLexer is at the first token of the source, which errors call what.
func NewLexer(d *Dialect, what, source string) Lexer {
	l := Lexer{dialect: d, what: what, source: source, lastLine: strings.LastIndexAny(source, "\r\n") + 1}
	for offset, c := range source {
		if c == utf8.RuneError && !strings.HasPrefix(source[offset:], string(utf8.RuneError)) {
			l.Fail(offset, "the text is not valid UTF-8")
		}
	}
	l.Advance()
	return l
}

// Fail records a [jms.Invalid] at an offset, if it is the first.
func (l *Lexer) Fail(offset int, format string, args ...any) {
	if l.Err == nil {
		l.Err = jms.Errorf(jms.Invalid, "invalid %s at character %d: %s",
			l.what, utf8.RuneCountInString(l.source[:offset])+1, fmt.Sprintf(format, args...))
	}
	l.Token = Token{Start: len(l.source), End: len(l.source)}
}

// Describe names a token in an error.
func (l *Lexer) Describe(t Token) string {
	const longest = 40
	switch source := l.source[t.Start:t.End]; {
	case t.Kind == End:
		return "the end"
	case utf8.RuneCountInString(source) > longest:
		return fmt.Sprintf("%.*q...", longest, source)
	default:
		return fmt.Sprintf("%q", source)
	}
}

// Advance returns the current token and moves to the next.
func (l *Lexer) Advance() Token {
	current := l.Token
	start := l.skipBlank(current.End)
	kind, text, length := l.scan(start)
	if l.Err == nil {
		l.Token = Token{Kind: kind, Text: text, Start: start, End: start + length}
	}
	return current
}

func (l *Lexer) skipBlank(offset int) int {
	for {
		rest := strings.TrimLeft(l.source[offset:], WhiteSpace)
		offset = len(l.source) - len(rest)
		length := l.lineCommentLength(offset)
		if strings.HasPrefix(rest, "/*") {
			inside := strings.Index(rest[2:], "*/")
			if inside < 0 {
				l.Fail(offset, "the comment is not closed with */")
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
func (l *Lexer) lineCommentLength(offset int) int {
	rest := l.source[offset:]
	switch comment, ok := strings.CutPrefix(rest, "--"); {
	case ok && offset < l.lastLine:
		return strings.IndexAny(rest, "\r\n")
	case ok && (comment == "" || strings.Contains(WhiteSpace, comment[:1])):
		return len(rest)
	default:
		return 0
	}
}

func (l *Lexer) scan(start int) (kind Kind, text string, length int) {
	rest := l.source[start:]
	c, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return End, "", 0
	case c == '\'':
		text, length = l.scanQuoted(start, "string", "'")
		return String, text, length
	case c == '"':
		text, length = l.scanQuoted(start, "identifier", `"`)
		return Identifier, text, length
	case c == '[' && l.dialect.Brackets:
		text, length = l.scanQuoted(start, "identifier", "]")
		return Identifier, text, length
	case c == '@' && l.dialect.Parameters:
		text = l.firstWord(rest[1:])
		return Parameter, text, 1 + len(text)
	case isIdentifierStart(c):
		kind, text = l.scanWord(rest)
		return kind, text, len(text)
	case startsNumber(rest):
		kind, text = l.dialect.ScanNumber(rest)
		return kind, text, len(text)
	}
	for _, symbol := range l.dialect.Symbols {
		if strings.HasPrefix(rest, symbol) {
			return Reserved, symbol, len(symbol)
		}
	}
	if strings.HasPrefix(rest, "!=") {
		l.Fail(start, "!= is not an operator; use <>")
	} else {
		l.Fail(start, "unexpected character %q", c)
	}
	return End, "", 0
}

// scanQuoted reads up to the closing quote. A doubled quote stands for one.
func (l *Lexer) scanQuoted(start int, what, quote string) (text string, length int) {
	rest := l.source[start:]
	for length = 1; ; length++ {
		next := strings.Index(rest[length:], quote)
		if next < 0 {
			l.Fail(start, "the %s is not closed with %s", what, quote)
			return "", 0
		}
		length += next + 1
		if !strings.HasPrefix(rest[length:], quote) {
			return strings.ReplaceAll(rest[1:length-1], quote+quote, quote), length
		}
	}
}

func (l *Lexer) scanWord(text string) (Kind, string) {
	word := l.firstWord(text)
	// The lengths differ if a letter such as the dotless ı turned into ASCII.
	if upper := strings.ToUpper(word); len(upper) == len(word) && slices.Contains(l.dialect.Keywords, upper) {
		return Reserved, upper
	}
	return Identifier, word
}

func (l *Lexer) firstWord(text string) string {
	rest := strings.TrimLeftFunc(text, func(c rune) bool { return isIdentifierPart(c) || (c == '-' && l.dialect.Hyphens) })
	return text[:len(text)-len(rest)]
}

func startsNumber(text string) bool {
	text = strings.TrimPrefix(text, ".")
	return text != "" && text[0] >= '0' && text[0] <= '9'
}

// isIdentifierStart is Java's Character.isJavaIdentifierStart.
func isIdentifierStart(c rune) bool {
	return unicode.IsLetter(c) || unicode.In(c, unicode.Nl, unicode.Sc, unicode.Pc)
}

// isIdentifierPart is Java's, less the control characters that Java ignores.
func isIdentifierPart(c rune) bool {
	return isIdentifierStart(c) || unicode.In(c, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Cf)
}
