package selector

import (
	"strings"

	"jetbus/jms"
)

// hyphenatedProps and [jms.ConvertStrings] are ActiveMQ's prefixes, which turn
// an extension on. With "no_" in front they turn it off.
const hyphenatedProps = "hyphenated_props:"

// mode is what a selector's prefixes come to.
type mode struct{ converts, hyphens bool }

func cutPrefixes(text string) (m mode, condition string) {
	for {
		rest, off := strings.CutPrefix(text, "no_")
		if after, ok := strings.CutPrefix(rest, jms.ConvertStrings); ok {
			m.converts, text = !off, after
		} else if after, ok := strings.CutPrefix(rest, hyphenatedProps); ok {
			m.hyphens, text = !off, after
		} else {
			return m, text
		}
	}
}

// prefixes returns the shortest run that gives the mode.
func (m mode) prefixes() (text string) {
	if m.converts {
		text = jms.ConvertStrings
	}
	if m.hyphens {
		text += hyphenatedProps
	}
	return text
}

// Same reports whether two results of [Selector.String] differ at most in
// whether they convert strings, which depends on the subscriber's protocol.
func Same(a, b string) bool {
	return strings.TrimPrefix(a, jms.ConvertStrings) == strings.TrimPrefix(b, jms.ConvertStrings)
}
