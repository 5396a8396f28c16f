package nats

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// mode is where a data directory's journals are.
type mode string

const (
	alone     mode = "alone"
	clustered mode = "cluster"
	external  mode = "external"
)

var modeFlags = map[mode]string{
	alone:     "with neither --nats-url nor --cluster-listen",
	clustered: "with --cluster-listen",
	external:  "with --nats-url",
}

// markPrefix begins the name of an empty file, such as jetbus.node.alone.ID.
// A name cannot be torn by a crash, as a content could.
const markPrefix = "jetbus.node."

// dataDir is a data directory that is locked, which the NATS server would not do.
type dataDir struct {
	path string
	lock *flock.Flock
	// id stays with the directory, so that a node knows its own earlier run.
	id string
}

func openDataDir(path string, m mode) (*dataDir, error) {
	d := &dataDir{path: path, lock: flock.New(filepath.Join(path, "jetbus.lock"))}
	locked, err := false, os.MkdirAll(path, 0o750)
	if err == nil {
		locked, err = d.lock.TryLock()
	}
	was := m
	if locked {
		was, err = d.mark(m)
	}
	switch {
	case err != nil:
		err = fmt.Errorf("cannot use %s as the data directory (%w): choose another with --data", path, err)
	case !locked:
		err = fmt.Errorf("the data directory %s is in use by another jetbus: stop that one, or choose another directory with --data", path)
	case was != m:
		err = fmt.Errorf("the data directory %s has the messages of a broker that ran %s, and they would be lost to one that runs %s: "+
			"choose another directory with --data", path, modeFlags[was], modeFlags[m])
	default:
		return d, nil
	}
	d.close()
	return nil, err
}

// mark returns the mode that the directory is bound to, which is m unless it
// has a store. A clustered server would delete the streams of a lone one.
func (d *dataDir) mark(m mode) (mode, error) {
	entries, err := os.ReadDir(d.path)
	if err != nil {
		return m, err
	}
	for _, e := range entries {
		rest, isMark := strings.CutPrefix(e.Name(), markPrefix)
		if !isMark {
			continue
		}
		was, id, _ := strings.Cut(rest, ".")
		if d.id = id; mode(was) == m || d.hasStore() {
			return mode(was), nil
		}
		return m, os.Rename(filepath.Join(d.path, e.Name()), d.markPath(m))
	}
	d.id = rand.Text()
	return m, os.WriteFile(d.markPath(m), nil, 0o640)
}

func (d *dataDir) markPath(m mode) string {
	return filepath.Join(d.path, markPrefix+string(m)+"."+d.id)
}

func (d *dataDir) hasStore() bool {
	_, err := os.Stat(filepath.Join(d.path, "jetstream", journalAccount))
	return !errors.Is(err, fs.ErrNotExist)
}

func (d *dataDir) close() { _ = d.lock.Close() } // the lock ends with the file in any case
