package users

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"jetbus/jms/access"
	"jetbus/jms/definition"
)

// ErrAnonymous refuses a way to log in as [Anonymous].
var ErrAnonymous = errors.New(Anonymous + " stands for the clients that do not log in, so it has no password, key or certificate")

// Read reads a users file. A mistake names its line, and no error repeats a secret.
func Read(path string) (*File, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	f, _, err := parse(text)
	return f, err
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(encoding.UTF8Validator)), maxFileSize+1))
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("it is larger than %s", definition.FormatSize(maxFileSize))
	}
	return text, err
}

// parse also returns the YAML document, which has no content if the file has none.
func parse(text []byte) (*File, *yaml.Node, error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&document)
	if err == nil {
		if err = decoder.Decode(&second); err == nil {
			return nil, nil, at(&second, errors.New("a users file is one YAML document: remove the ---"))
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, nil, notYAML(err)
	}
	f, err := fileOf(&document)
	return f, &document, err
}

// notYAML leaves out the parser's words, which may quote a secret.
func notYAML(err error) error {
	const advice = `it is not YAML: indent with spaces, write a space after each colon, and put a name that starts with #, > or * in quotes`
	if e, ok := errors.AsType[*yaml.LoadError](err); ok && e.Mark.Line > 0 {
		return fmt.Errorf("line %d: %s", e.Mark.Line, advice)
	}
	return errors.New(advice)
}

func fileOf(document *yaml.Node) (*File, error) {
	f, subjects := &File{Users: map[string]*Entry{}}, map[string]string{}
	readUser := func(name string, node *yaml.Node) error {
		if err := CheckName(name); err != nil {
			return err
		}
		e := new(Entry)
		switch err := e.read(node); {
		case err != nil:
			return err
		case name == Anonymous && e.Password+e.PrimaryKey+e.SecondaryKey+e.Certificate != "":
			return ErrAnonymous
		case e.Certificate != "" && subjects[e.Certificate] != "":
			return fmt.Errorf("%s and %s have the same certificate", subjects[e.Certificate], name)
		}
		f.Users[name], subjects[e.Certificate] = e, name
		return nil
	}
	for _, top := range document.Content {
		if err := readKeys(top, "a key of the users file", keys{"users": func(n *yaml.Node) error { return readMap(n, readUser) }}); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (e *Entry) read(node *yaml.Node) error {
	all := e.keys()
	maps.Copy(all, keys{
		"password": readString(&e.Password, checkHash), "certificate": readString(&e.Certificate, CheckSubject),
		"primary-key": readString(&e.PrimaryKey, checkKey), "secondary-key": readString(&e.SecondaryKey, checkKey),
		"monitor": readSwitch(&e.Monitor), "nats": readSwitch(&e.NATS),
		"namespaces": func(n *yaml.Node) error {
			return readMap(n, func(name string, n *yaml.Node) error {
				if err := checkNamespace(name); err != nil {
					return err
				}
				return readKeys(n, "a right", e.In(name).keys())
			})
		},
	})
	return readKeys(node, "a key of a user", all)
}

func (r *Rights) keys() keys {
	return keys{"send": readPatterns(&r.Send), "listen": readPatterns(&r.Listen), "manage": readPatterns(&r.Manage)}
}

func checkHash(hash string) error {
	const size = 60
	if cost, err := bcrypt.Cost([]byte(hash)); err != nil || cost > maxCost || len(hash) != size {
		return fmt.Errorf(`a password must be a bcrypt hash with a cost of up to %d, and never the password itself: "jetbus user passwd" writes one`, maxCost)
	}
	return nil
}

func checkKey(key string) error {
	if len(key) < minKey {
		return fmt.Errorf(`a key must have %d characters or more: "jetbus user key" makes one`, minKey)
	}
	return nil
}

// isOtherForm finds what tools print around and within a subject, which would then match no certificate.
var isOtherForm = regexp.MustCompile(`^/|^(?i:subject)|^\w+ =|[^\\], |\\[89A-F][0-9A-F]`).MatchString

// CheckSubject says why no certificate has a subject.
func CheckSubject(subject string) error {
	if !strings.Contains(subject, "=") || isOtherForm(subject) {
		return errors.New(`a certificate is named by its whole subject, such as "CN=shop,O=Example", with no space after a comma: ` +
			`that is what "openssl x509 -noout -subject -nameopt RFC2253,-esc_msb" prints after "subject="`)
	}
	return nil
}

// lineError is a mistake whose line is known.
type lineError struct{ error }

// at gives an error, which may be nil, the line of a node unless it has one.
func at(node *yaml.Node, err error) error {
	if _, placed := errors.AsType[lineError](err); err == nil || placed {
		return err
	}
	return lineError{fmt.Errorf("line %d: %w", node.Line, err)}
}

func readMap(node *yaml.Node, read func(key string, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode && node.ShortTag() != "!!null" {
		return at(node, errors.New(`expected lines such as "NAME: VALUE", with no alias`))
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, err := textOf(pair[0])
		if first, twice := lines[key]; twice {
			err = fmt.Errorf("%s is set twice, first on line %d", key, first)
		}
		if lines[key] = pair[0].Line; err == nil {
			err = read(key, pair[1])
		}
		if err != nil {
			return at(pair[0], err)
		}
	}
	return nil
}

// keys has how to read each key of a mapping.
type keys map[string]func(*yaml.Node) error

func readKeys(node *yaml.Node, what string, known keys) error {
	return readMap(node, func(key string, value *yaml.Node) error {
		if read := known[key]; read != nil {
			return read(value)
		}
		// What is no word may be a secret that lacks the space after its colon.
		name := "this"
		if len(key) < minKey && isName(key) {
			name = key
		}
		return fmt.Errorf("%s %w", name, definition.Unknown(key, what, slices.Sorted(maps.Keys(known))))
	})
}

func textOf(node *yaml.Node) (string, error) {
	if node.Kind != yaml.ScalarNode || node.ShortTag() == "!!null" || node.Style&(yaml.TaggedStyle|yaml.FoldedStyle) != 0 {
		return "", errors.New(`expected plain text; put it in quotes if it starts with a sign, as in "#"`)
	}
	return node.Value, nil
}

func readString(into *string, check func(string) error) func(*yaml.Node) error {
	return func(node *yaml.Node) (err error) {
		if *into, err = textOf(node); err != nil {
			return err
		}
		return check(*into)
	}
}

func readSwitch(into *bool) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if node.Decode(into) != nil {
			return errors.New("expected true or false")
		}
		return nil
	}
}

// readPatterns takes a list, or one alone.
func readPatterns(into *[]string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		items := []*yaml.Node{node}
		if node.Kind == yaml.SequenceNode {
			items = node.Content
		}
		for _, item := range items {
			text, err := textOf(item)
			if err == nil {
				_, err = access.ParsePattern(text)
			}
			if err != nil {
				return at(item, err)
			}
			*into = append(*into, text)
		}
		return nil
	}
}
