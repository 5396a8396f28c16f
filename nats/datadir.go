package nats

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// mode is where a data directory's journals are. That of a cluster's node ends with its name.
type mode string

const (
	alone     mode = "alone"
	external  mode = "external"
	clustered mode = "cluster-"
)

func (m mode) flags() string {
	switch m {
	case alone:
		return "neither --nats-url nor --cluster-listen"
	case external:
		return "--nats-url"
	}
	return "--cluster-listen and --node " + strings.TrimPrefix(string(m), string(clustered))
}

// markPrefix begins the name of an empty file, such as jetbus.node.alone.ID.
// A name cannot be torn by a crash, as a content could.
const markPrefix = "jetbus.node."

func parseMark(name string) (_ mode, id string, isMark bool) {
	rest, isMark := strings.CutPrefix(name, markPrefix)
	if !isMark {
		return "", "", false
	}
	m, id, _ := strings.Cut(rest, ".")
	return mode(m), id, true
}

const lockName = "jetbus.lock"

// dataDir is a data directory that is locked, which the NATS server would not do.
type dataDir struct {
	path string
	lock *flock.Flock
	// id stays with the directory, so that a node knows its own earlier run.
	id string
}

func openDataDir(path string, m mode) (*dataDir, error) {
	if _, err := os.Stat(filepath.Join(path, unfinishedName)); err == nil {
		return nil, fmt.Errorf(`the data directory %s has a salvage that did not finish: empty it, and run "jetbus verify --salvage" again`, path)
	}
	d := &dataDir{path: path, lock: flock.New(filepath.Join(path, lockName))}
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
		err = fmt.Errorf("the data directory %s belongs to a broker that runs with %s, and its messages do not carry over to one with %s: "+
			"start it as before, or choose another directory with --data", path, was.flags(), m.flags())
	default:
		return d, nil
	}
	d.close()
	return nil, err
}

// mark returns the mode that the directory is bound to, which is m unless it has
// been used. A clustered server deletes the streams that it finds of another.
func (d *dataDir) mark(m mode) (mode, error) {
	entries, err := os.ReadDir(d.path)
	if err != nil {
		return m, err
	}
	for _, e := range entries {
		was, id, isMark := parseMark(e.Name())
		if !isMark {
			continue
		}
		if d.id = id; was == m || d.used(entries) {
			return was, nil
		}
		return m, os.Rename(filepath.Join(d.path, e.Name()), d.markPath(m))
	}
	d.id = rand.Text()
	return m, os.WriteFile(d.markPath(m), nil, 0o640)
}

func (d *dataDir) markPath(m mode) string {
	return filepath.Join(d.path, markPrefix+string(m)+"."+d.id)
}

// used does not count a start that failed before it had a journal.
func (d *dataDir) used(entries []os.DirEntry) bool {
	streams, _ := os.ReadDir(streamsOf(d.path, journalAccount)) // it may be missing
	return len(streams) > 0 || slices.ContainsFunc(entries, isWitness)
}

func (d *dataDir) close() { _ = d.lock.Close() } // the lock ends with the file in any case
