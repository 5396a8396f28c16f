package users

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/goccy/go-yaml"
)

// Edit changes a users file, or makes it. The file is replaced in one step, and keeps its comments and its owner.
func Edit(path string, change func(*File) error) (err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// The next version is also the lock, so that of two edits at once none is lost.
	next, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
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
	text, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f, err := parse(text)
	if err != nil {
		return nil, err
	}
	if err := change(f); err != nil {
		return nil, err
	}
	comments := yaml.CommentMap{}
	if err := yaml.UnmarshalWithOptions(text, new(any), yaml.CommentToMap(comments)); err != nil {
		return nil, errors.New(yaml.FormatError(err, false, false))
	}
	if text, err = yaml.MarshalWithOptions(f, yaml.WithComment(comments)); err != nil {
		return nil, errors.New(yaml.FormatError(err, false, false))
	}
	if _, err = parse(text); err != nil {
		return nil, fmt.Errorf("after that change, %w", err)
	}
	return text, nil
}
