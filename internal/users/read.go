package users

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"

	"go.yaml.in/yaml/v4"

	"jetbus/internal/textfile"
	"jetbus/jms/access"
)

// ErrAnonymous refuses a way to log in as [Anonymous].
var ErrAnonymous = errors.New(Anonymous + " stands for the clients that do not log in, so it has no password, key or certificate")

// Read reads a users file. A mistake names its line, and no error repeats a secret.
func Read(path string) (*File, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	f, _, err := parse(text)
	return f, err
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
