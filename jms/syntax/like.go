package syntax

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"
)

// Pattern is a LIKE pattern, cut at each %. A segment has a fixed length, so its
// leftmost match leaves the most for those after it, and none is ever tried again.
type Pattern struct{ segments []segment }

type segment struct {
	pieces []piece
	length int // in characters
}

// piece is a run of _ and then a run of ordinary characters. Either may be empty.
type piece struct {
	skip    int
	literal []byte
}

// NoEscape stands for the escape character of a pattern that has none.
const NoEscape rune = -1

// ParseEscape returns the character that the text after ESCAPE gives.
func ParseEscape(text string) (rune, error) {
	if utf8.RuneCountInString(text) != 1 {
		return NoEscape, errors.New("ESCAPE needs exactly one character")
	}
	escape, _ := utf8.DecodeRuneInString(text)
	return escape, nil
}

// CompilePattern compiles the text after LIKE.
func CompilePattern(text string, escape rune) (*Pattern, error) {
	p := &Pattern{segments: make([]segment, 1)}
	escaped := false
	for _, c := range text {
		last := &p.segments[len(p.segments)-1]
		switch {
		case escaped && c != '_' && c != '%' && c != escape:
			return nil, fmt.Errorf("in the pattern, the escape character must be followed by _, %% or itself, not %q", c)
		case escaped:
			last.addLiteral(c)
			escaped = false
		case c == escape:
			escaped = true
		case c == '%':
			p.segments = append(p.segments, segment{})
		case c == '_':
			last.addWildcard()
		default:
			last.addLiteral(c)
		}
	}
	if escaped {
		return nil, errors.New("the pattern ends with its escape character")
	}
	return p, nil
}

func (s *segment) addLiteral(c rune) {
	if len(s.pieces) == 0 {
		s.pieces = append(s.pieces, piece{})
	}
	last := &s.pieces[len(s.pieces)-1]
	last.literal = utf8.AppendRune(last.literal, c)
	s.length++
}

func (s *segment) addWildcard() {
	if len(s.pieces) == 0 || len(s.pieces[len(s.pieces)-1].literal) > 0 {
		s.pieces = append(s.pieces, piece{})
	}
	s.pieces[len(s.pieces)-1].skip++
	s.length++
}

// MaxSteps limits what all the LIKEs of one selector or rule may take for one message,
// by their [Pattern.Effort]. It admits Azure's longest filter on Azure's longest property.
const MaxSteps = 1 << 25

// Effort bounds the steps that [Pattern.Matches] takes for each byte of a text.
func (p *Pattern) Effort() (steps int) {
	for i := 1; i < len(p.segments)-1; i++ {
		if s := &p.segments[i]; len(s.pieces) > 1 {
			steps = max(steps, s.length)
		} else {
			steps = max(steps, 1)
		}
	}
	return steps
}

// Weight is about the memory that the pattern takes, less its text.
func (p *Pattern) Weight() (bytes int) {
	for i := range p.segments {
		bytes += 48 * (1 + len(p.segments[i].pieces))
	}
	return bytes
}

// Matches counts a byte that is not valid UTF-8 as one character.
func (p *Pattern) Matches(text []byte) bool {
	text, ok := cutPrefix(text, p.segments[0].pieces)
	last := len(p.segments) - 1
	if last == 0 {
		return ok && len(text) == 0
	}
	for i := 1; ok && i < last; i++ {
		text, ok = cutThrough(text, p.segments[i].pieces)
	}
	return ok && p.segments[last].ends(text)
}

func (s *segment) ends(text []byte) bool {
	start := len(text)
	for i := 0; i < s.length && start > 0; i++ {
		_, size := utf8.DecodeLastRune(text[:start])
		start -= size
	}
	_, ok := cutPrefix(text[start:], s.pieces)
	return ok
}

// cutPrefix returns what follows the pieces, if the text starts with them.
func cutPrefix(text []byte, pieces []piece) (rest []byte, ok bool) {
	for _, p := range pieces {
		if text, ok = skip(text, p.skip); !ok {
			return nil, false
		}
		if text, ok = bytes.CutPrefix(text, p.literal); !ok {
			return nil, false
		}
	}
	return text, true
}

// cutThrough returns what follows the first match of the pieces.
func cutThrough(text []byte, pieces []piece) (rest []byte, ok bool) {
	if len(pieces) == 0 {
		return text, true
	}
	first := pieces[0]
	if text, ok = skip(text, first.skip); !ok {
		return nil, false
	}
	// Only a last piece can lack a literal, and it then matches at once.
	for {
		at := bytes.Index(text, first.literal)
		if at < 0 {
			return nil, false
		}
		if rest, ok = cutPrefix(text[at+len(first.literal):], pieces[1:]); ok {
			return rest, true
		}
		text = text[at+1:]
	}
}

func skip(text []byte, characters int) (rest []byte, ok bool) {
	for range characters {
		if len(text) == 0 {
			return nil, false
		}
		_, size := utf8.DecodeRune(text)
		text = text[size:]
	}
	return text, true
}
