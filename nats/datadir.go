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
		rest, isMark := strings.CutPrefix(e.Name(), markPrefix)
		if !isMark {
			continue
		}
		was, id, _ := strings.Cut(rest, ".")
		if d.id = id; mode(was) == m || d.used(entries) {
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

// used does not count a start that failed before it had a journal.
func (d *dataDir) used(entries []os.DirEntry) bool {
	streams, _ := os.ReadDir(filepath.Join(d.path, "jetstream", journalAccount, "streams")) // it may be missing
	return len(streams) > 0 || slices.ContainsFunc(entries, isWitness)
}

func (d *dataDir) close() { _ = d.lock.Close() } // the lock ends with the file in any case
