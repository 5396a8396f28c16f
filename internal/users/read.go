package users

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"jetbus/jms/access"
	"jetbus/jms/definition"
)

// Read reads a users file. A mistake names its line, and no error repeats a secret.
func Read(path string) (*File, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return parse(text)
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(encoding.UTF8Validator)), maxFileSize+1))
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)
	}
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), err
}

func parse(text []byte) (*File, error) {
	tree, err := parser.ParseBytes(text, 0)
	if err != nil {
		return nil, fmt.Errorf(`it is not YAML: %s; indent with spaces, and put a name that starts with #, > or * in quotes`, yaml.FormatError(err, false, false))
	}
	f, subjects := &File{Users: map[string]*Entry{}}, map[string]string{}
	readUser := func(name string, node ast.Node) error {
		if err := CheckName(name); err != nil {
			return err
		}
		e := new(Entry)
		switch err := e.read(node); {
		case err != nil:
			return err
		case f.Users[name] != nil:
			return fmt.Errorf("the user %s is listed twice", name)
		case name == Anonymous && e.Password+e.PrimaryKey+e.SecondaryKey+e.Certificate != "":
			return fmt.Errorf("%s stands for the clients that do not log in, so it has no password, key or certificate", Anonymous)
		case e.Certificate != "" && subjects[e.Certificate] != "":
			return fmt.Errorf("%s and %s have the same certificate", subjects[e.Certificate], name)
		}
		f.Users[name], subjects[e.Certificate] = e, name
		return nil
	}
	for _, doc := range tree.Docs {
		if err := readKeys(doc.Body, "a key of the users file", keys{"users": func(n ast.Node) error { return readMap(n, readUser) }}); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (e *Entry) read(node ast.Node) error {
	all := e.keys()
	maps.Copy(all, keys{
		"password": readString(&e.Password, checkHash), "certificate": readString(&e.Certificate, CheckSubject),
		"primary-key": readString(&e.PrimaryKey, checkKey), "secondary-key": readString(&e.SecondaryKey, checkKey),
		"monitor": readSwitch(&e.Monitor), "nats": readSwitch(&e.NATS),
		"namespaces": func(n ast.Node) error {
			return readMap(n, func(name string, n ast.Node) error {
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

// CheckSubject says why no certificate has a subject.
func CheckSubject(subject string) error {
	if !strings.Contains(subject, "=") || strings.HasPrefix(subject, "/") || strings.Contains(subject, " = ") {
		return errors.New(`a certificate is named by its whole subject, such as "CN=shop,O=Example": see "openssl x509 -noout -subject -nameopt RFC2253"`)
	}
	return nil
}

// lineError is a mistake whose line is known.
type lineError struct{ error }

// at gives an error, which may be nil, the line of a node unless it has one.
func at(node ast.Node, err error) error {
	if _, placed := errors.AsType[lineError](err); err == nil || placed {
		return err
	}
	return lineError{fmt.Errorf("line %d: %w", node.GetToken().Position.Line, err)}
}

func readMap(node ast.Node, read func(key string, value ast.Node) error) error {
	switch node := node.(type) {
	case nil, *ast.NullNode:
	case *ast.MappingNode:
		for _, pair := range node.Values {
			key, err := textOf(pair.Key)
			if err == nil {
				err = read(key, pair.Value)
			}
			if err != nil {
				return at(pair.Key, err)
			}
		}
	default:
		return at(node, errors.New(`expected lines such as "NAME: VALUE", with no anchor or alias`))
	}
	return nil
}

// keys has how to read each key of a mapping.
type keys map[string]func(ast.Node) error

func readKeys(node ast.Node, what string, known keys) error {
	return readMap(node, func(key string, value ast.Node) error {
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

func textOf(node ast.Node) (string, error) {
	switch node.Type() {
	case ast.StringType, ast.IntegerType, ast.FloatType, ast.BoolType:
		return node.GetToken().Value, nil
	default:
		return "", errors.New(`expected plain text; put it in quotes if it starts with a sign, as in "#"`)
	}
}

func readString(into *string, check func(string) error) func(ast.Node) error {
	return func(node ast.Node) (err error) {
		if *into, err = textOf(node); err != nil {
			return err
		}
		return check(*into)
	}
}

func readSwitch(into *bool) func(ast.Node) error {
	return func(node ast.Node) (err error) {
		if *into, err = strconv.ParseBool(node.GetToken().Value); err != nil {
			return errors.New("expected true or false")
		}
		return nil
	}
}

// readPatterns takes a list, or one alone.
func readPatterns(into *[]string) func(ast.Node) error {
	return func(node ast.Node) error {
		items := []ast.Node{node}
		if list, ok := node.(*ast.SequenceNode); ok {
			items = list.Values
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
