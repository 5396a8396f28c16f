package users

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v4"

	"jetbus/internal/textfile"
)

// private is the mode of a new file, which may come to hold keys.
const private = 0o600

// Edit changes a users file, or makes it. The file is replaced in one step, and keeps its comments, its order and its owner.
func Edit(path string, change func(*File) error) (err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// The next version is also the lock, so that of two edits at once none is lost.
	next, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, private)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("another command is changing it; if none is, remove %s.new", path)
	}
	if err != nil {
		return err
	}
	text, err := edited(path, change)
	if err == nil {
		_, err = next.Write(text)
	}
	if old, missing := os.Stat(path); err == nil && missing == nil {
		err = keepOwner(next, old)
	}
	if err = errors.Join(err, next.Sync(), next.Close()); err == nil {
		err = os.Rename(next.Name(), path)
	}
	if err != nil {
		_ = os.Remove(next.Name()) // err is the one to report
	}
	return err
}

func edited(path string, change func(*File) error) ([]byte, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f, document, err := parse(text)
	if err != nil {
		return nil, err
	}
	if err := change(f); err != nil {
		return nil, err
	}
	var top yaml.Node
	if err := top.Encode(f); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if len(document.Content) == 0 {
		// The parser keeps no comment of a file that has nothing else.
		document = &top
		document.HeadComment = string(bytes.TrimSpace(text))
	} else {
		graft(document.Content[0], &top)
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(document), encoder.Close()); err != nil {
		return nil, err
	}
	if _, _, err = parse(out.Bytes()); err != nil {
		return nil, fmt.Errorf("after that change, %w", err)
	}
	return out.Bytes(), nil
}

// graft gives a node the value of another, and keeps the comments, order and style of all that stays.
func graft(old, next *yaml.Node) {
	if next.Kind == yaml.MappingNode && len(next.Content) == 0 {
		next = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"} // the encoder garbles {} after a key that has a comment
	}
	width := map[yaml.Kind]int{yaml.SequenceNode: 1, yaml.MappingNode: 2}[next.Kind]
	if old.Kind != next.Kind || len(old.Content) == 0 {
		if old.Kind != next.Kind || old.Value != next.Value || width > 0 {
			next.HeadComment, next.LineComment, next.FootComment = old.HeadComment, old.LineComment, old.FootComment
			*old = *next
		}
		return
	}
	// An item is a key with its value, or an element of a list.
	added := map[string][]*yaml.Node{}
	for item := range slices.Chunk(next.Content, width) {
		added[item[0].Value] = item
	}
	var content []*yaml.Node
	for item := range slices.Chunk(old.Content, width) {
		if same := added[item[0].Value]; same != nil {
			graft(item[width-1], same[width-1])
			content = append(content, item...)
			delete(added, item[0].Value)
		}
	}
	for item := range slices.Chunk(next.Content, width) {
		content = append(content, added[item[0].Value]...)
	}
	old.Content = content
}
