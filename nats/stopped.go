package nats

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
)

var (
	// ErrInUse means that a broker has the data directory.
	ErrInUse = errors.New("is in use")
	// ErrNoStore means that a directory has no journals, and never had.
	ErrNoStore = errors.New("holds no store")
)

// Stopped is a data directory that no broker has. It is only ever read, and not through
// JetStream, which cuts a block at its first damage as it opens it.
type Stopped struct {
	path string
	lock *flock.Flock
	// Node is the directory's name in its cluster, if it has one.
	Node string
	// Namespaces are those that have a journal, or had.
	Namespaces []string
}

// journalName matches a journal's stream and its witness, and not the leases.
var journalName = regexp.MustCompile(`^` + DefaultPrefix + `_([a-z0-9-]+)(\` + witnessSuffix + `)?$`)

// OpenStopped keeps brokers out of the directory until [Stopped.Close].
func OpenStopped(path string) (*Stopped, error) {
	s := &Stopped{path: path, lock: flock.New(filepath.Join(path, lockName), flock.SetFlag(os.O_RDONLY))}
	if err := s.open(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Stopped) open() error {
	files, err := os.ReadDir(s.path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return fmt.Errorf("%s %w: %w", s.path, ErrNoStore, errors.Unwrap(err))
	} else if err != nil {
		return err
	}
	// A copy may lack the file, but no broker's directory does.
	if locked, err := s.lock.TryRLock(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if err == nil && !locked {
		return fmt.Errorf("the data directory %s %w by a jetbus: stop that first", s.path, ErrInUse)
	}
	streams, err := readDirIfAny(streamsOf(s.path, journalAccount))
	if err != nil {
		return err
	}
	for _, file := range slices.Concat(files, streams) {
		if match := journalName.FindStringSubmatch(file.Name()); match != nil && !slices.Contains(s.Namespaces, match[1]) {
			s.Namespaces = append(s.Namespaces, match[1])
		}
		if m, _, _ := parseMark(file.Name()); m == external {
			return fmt.Errorf("%s %w: its broker runs with --nats-url, so the journals are on that NATS server", s.path, ErrNoStore)
		} else if node, ok := strings.CutPrefix(string(m), string(clustered)); ok {
			s.Node = node
		}
	}
	if slices.Sort(s.Namespaces); len(s.Namespaces) == 0 {
		return fmt.Errorf(`%s %w: name the directory that "jetbus serve" has as --data`, s.path, ErrNoStore)
	}
	return nil
}

// Close lets brokers in again.
func (s *Stopped) Close() { _ = s.lock.Close() } // the lock ends with the file in any case

// list returns the numbers of a stream's blocks, and what is wrong with its configuration.
func (s *Stopped) list(dir streamDir) (numbers []int, flaws []string, _ error) {
	configured, err := dir.configured()
	if err != nil {
		return nil, nil, err
	}
	if !configured {
		flaws = append(flaws, s.relative(filepath.Join(string(dir), server.JetStreamMetaFile))+" is missing, or does not match its checksum")
	}
	numbers, err = dir.blockNumbers()
	return numbers, flaws, err
}

// relative returns a path from the data directory.
func (s *Stopped) relative(path string) string {
	within, _ := filepath.Rel(s.path, path) // it was made from that
	return within
}

func readDirIfAny(path string) ([]os.DirEntry, error) { return ifAny(os.ReadDir(path)) }

func readFileIfAny(path string) ([]byte, error) { return ifAny(os.ReadFile(path)) }

func ifAny[T any](content T, err error) (T, error) {
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return content, err
}
