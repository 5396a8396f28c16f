package api

import (
	"net/url"
	"strings"
)

// Prefix is where the API is on the HTTP port.
const Prefix = "/api/v1"

// Segment returns a name as a segment of a path. URL parsers remove "." and "..",
// percent-encoded or not, so those are written "$." and "$..".
func Segment(name string) string {
	if isDots(name) {
		return "$" + name
	}
	return url.PathEscape(name)
}

// NameOf reverses [Segment].
func NameOf(segment string) (string, error) {
	name, err := url.PathUnescape(segment)
	if isDots(name) {
		name = strings.TrimPrefix(name, "$")
	}
	return name, err
}

func isDots(name string) bool {
	dots := strings.TrimLeft(name, "$")
	return dots == "." || dots == ".."
}
