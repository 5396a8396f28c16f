package atom

import (
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"jetbus/jms"
)

// The XML namespaces of an answer. Those of a request are not checked.
const (
	atomNamespace          = "http://www.w3.org/2005/Atom"
	serviceBusNamespace    = "http://schemas.microsoft.com/netservices/2010/10/servicebus/connect"
	countsNamespace        = "http://schemas.microsoft.com/netservices/2011/06/servicebus"
	serializationNamespace = "http://schemas.microsoft.com/2003/10/Serialization/"
	schemaNamespace        = "http://www.w3.org/2001/XMLSchema"
	instanceNamespace      = "http://www.w3.org/2001/XMLSchema-instance"
)

// The limits of a request's body. The deepest that an SDK sends has 8 levels.
const (
	maxBody  = 1 << 20
	maxDepth = 16
)

// element is a tree of XML. An answer spells out its prefixes, since the
// JavaScript SDK looks for Azure's and not for the namespaces.
type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",attr"`
	Children []*element
	// Escaped is the text of an answer's element, and read that of a request's.
	Escaped string `xml:",innerxml"`
	read    []byte
}

// node returns an element with those children that are not nil.
func node(name string, children ...*element) *element {
	return &element{XMLName: xml.Name{Local: name}, Children: children}
}

// needless undoes the escapes that XML does not require, since the JavaScript
// SDK leaves numeric ones in the text: every quote of a filter would be spoilt.
var needless = strings.NewReplacer("&#34;", `"`, "&#39;", "'", "&#xA;", "\n", "&#x9;", "\t")

func leaf(name, text string) *element {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder does not fail
	return &element{XMLName: xml.Name{Local: name}, Escaped: needless.Replace(escaped.String())}
}

// optional is nil without a text.
func optional(name, text string) *element {
	if text == "" {
		return nil
	}
	return leaf(name, text)
}

func (e *element) with(attribute, value string) *element {
	e.Attrs = append(e.Attrs, xml.Attr{Name: xml.Name{Local: attribute}, Value: value})
	return e
}

func (e *element) add(children ...*element) *element {
	e.Children = append(e.Children, children...)
	return e
}

// The readers below take nil for an element that is absent.

func (e *element) attribute(name string) string {
	if e != nil {
		for _, a := range e.Attrs {
			if a.Name.Local == name {
				return a.Value
			}
		}
	}
	return ""
}

// schemaType returns i:type without its prefix.
func (e *element) schemaType() string {
	name := e.attribute("type")
	return name[strings.LastIndex(name, ":")+1:]
}

func (e *element) children(name string) (found []*element) {
	if e != nil {
		for _, c := range e.Children {
			if c.XMLName.Local == name && c.attribute("nil") != "true" {
				found = append(found, c)
			}
		}
	}
	return found
}

func (e *element) child(name string) *element {
	if found := e.children(name); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (e *element) text() string {
	if e == nil {
		return ""
	}
	return string(e.read)
}

// repeatable names the elements of which a parent may have several.
var repeatable = map[string]bool{"link": true, "AuthorizationRule": true, "AccessRights": true, "KeyValueOfstringanyType": true}

// check refuses what would be read only in part.
func (e *element) check() error {
	seen := make(map[string]bool, len(e.Children))
	for _, c := range e.Children {
		name := c.XMLName.Local
		if seen[name] && !repeatable[name] {
			return jms.Errorf(jms.Invalid, "%.100s: is given twice", name)
		}
		seen[name] = true
		if err := c.check(); err != nil {
			return err
		}
	}
	if len(e.Children) > 0 && strings.TrimSpace(e.text()) != "" {
		return jms.Errorf(jms.Invalid, "%.100s: has both text and elements; write < as &lt;", e.XMLName.Local)
	}
	return nil
}

// readEntry returns the content element of the Atom entry in a request's body.
func readEntry(body io.Reader) (*element, error) {
	document, err := readDocument(body)
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, jms.Errorf(jms.TooLarge, "the body is larger than the limit of %d bytes", maxBody)
	}
	if err != nil {
		return nil, jms.Errorf(jms.Malformed, "cannot read the body: %.300v", err)
	}
	content := document.child("entry").child("content")
	if content == nil || len(content.Children) != 1 {
		return nil, jms.Errorf(jms.Malformed, "the body must be an Atom entry whose content is one description")
	}
	return content, content.check()
}

// readDocument returns a parent of the root element.
func readDocument(body io.Reader) (*element, error) {
	decoder := xml.NewDecoder(body)
	decoder.CharsetReader = func(charset string, input io.Reader) (io.Reader, error) {
		if !strings.EqualFold(charset, "utf8") { // Python's spelling
			return nil, errors.New("only UTF-8 is supported")
		}
		return input, nil
	}
	open := []*element{{}}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return open[0], nil
		}
		if err != nil {
			return nil, err
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) > maxDepth {
				return nil, jms.Errorf(jms.Malformed, "elements are nested more than %d deep", maxDepth)
			}
			child := &element{XMLName: token.Name, Attrs: token.Attr}
			parent.add(child)
			open = append(open, child)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.read = append(parent.read, token...)
		}
	}
}

func formatTime(t jms.Time) string { return time.UnixMilli(int64(t)).UTC().Format(time.RFC3339Nano) }

// parseTime takes a time without a zone as UTC.
func parseTime(text string) (time.Time, error) {
	if t, err := time.Parse("2006-01-02T15:04:05", text); err == nil {
		return t, nil
	}
	return time.Parse(time.RFC3339, text)
}
