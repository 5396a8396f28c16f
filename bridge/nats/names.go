package nats

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"jetbus/jms"
)

// kindWords name the kinds of entity in a subject.
var kindWords = [...]string{jms.Queue: "queue", jms.Topic: "topic"}

// emptyWord stands for what is before, after or between dots where a name has nothing.
const emptyWord = "%"

// escapeName returns the tokens that stand for an entity's name in a subject, one for each of its words.
func escapeName(name string) string {
	words := strings.Split(name, ".")
	for i, word := range words {
		if words[i] = percentEncode(word, unicode.IsSpace); word == "" {
			words[i] = emptyWord
		}
	}
	return strings.Join(words, ".")
}

// percentEncode escapes % and the characters that are unfit.
func percentEncode(text string, unfit func(rune) bool) string {
	needsIt := func(r rune) bool { return r == '%' || unfit(r) }
	if !strings.ContainsFunc(text, needsIt) {
		return text
	}
	var b []byte
	for _, r := range text {
		if !needsIt(r) {
			b = append(b, string(r)...)
			continue
		}
		for _, c := range []byte(string(r)) {
			b = fmt.Appendf(b, "%%%02X", c)
		}
	}
	return string(b)
}

// unescapeName reverses [escapeName]. It takes no other spelling, since an entity
// with two subjects would have listeners who miss messages or get them twice.
func unescapeName(tokens string) (string, error) {
	words := strings.Split(tokens, ".")
	for i, word := range words {
		if word == emptyWord {
			words[i] = ""
		} else if plain, err := url.PathUnescape(word); err == nil {
			words[i] = plain
		}
	}
	name := strings.Join(words, ".")
	if right := escapeName(name); right != tokens {
		return "", jms.Errorf(jms.Invalid, "%.100q is not how a name is written in a subject: write %.100q", tokens, right)
	}
	return name, nil
}

// subjectOf returns the subject of a queue or topic.
func (b *bridge) subjectOf(a jms.Address) string {
	return b.cfg.Prefix + "." + kindWords[a.Kind] + "." + escapeName(a.Name)
}

// entityNamed returns the queue or topic that tokens name.
func entityNamed(kind jms.Kind, tokens string) (jms.Address, error) {
	name, err := unescapeName(tokens)
	if err != nil {
		return jms.Address{}, err
	}
	a, err := jms.ParseAddress(name, kind)
	if err == nil && a != (jms.Address{Kind: kind, Name: name}) {
		err = jms.Errorf(jms.Invalid, "%.100q is not the plain name of a %s", name, kindWords[kind])
	}
	return a, err
}
