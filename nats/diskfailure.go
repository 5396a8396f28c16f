package nats

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrDiskFailed means that the embedded server stores no more. JetStream gives a stream up at its first failed write, until a restart.
var ErrDiskFailed = errors.New("the store cannot be written")

// diskFailure finds that in a line of the server's log, which is the only place where it is said: the write itself gets no answer.
func diskFailure(line string) error {
	_, cause, failed := strings.Cut(line, "critical write error: ")
	if !failed {
		// Only the file store tells of a purge that failed, and only its path tells whose.
		_, cause, _ = strings.Cut(line, "Critical write error: ")
		failed = strings.Contains(cause, streamsOf("", journalAccount))
	}
	switch {
	case failed && strings.Contains(line, "'"+clientAccount+" > "):
		return nil // the journals are no worse for it
	case failed && (strings.Contains(cause, "no space left") || strings.Contains(cause, "not enough space")):
		return fmt.Errorf("%w, since the disk is full (%s): make room and start again; all that is stored is kept", ErrDiskFailed, cause)
	case failed:
		return fmt.Errorf("%w (%s): check the disk and start again", ErrDiskFailed, cause)
	case strings.HasPrefix(line, "JetStream out of") && strings.HasSuffix(line, "will be DISABLED"):
		return fmt.Errorf("%w, since the disk is full: make room and start again; all that is stored is kept", ErrDiskFailed)
	}
	return nil
}

// WhileWritable returns a context that also ends, with [ErrDiskFailed] for its cause, once the embedded server stores no more.
func (s *Substrate) WhileWritable(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.writable == nil {
		return context.WithCancel(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(s.writable, func() { cancel(context.Cause(s.writable)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// DiskFailure returns [ErrDiskFailed], with its cause, or nil.
func (s *Substrate) DiskFailure() error {
	if s.writable == nil {
		return nil
	}
	return context.Cause(s.writable)
}

// forgetFailedWrites deletes JetStream's index of each journal that has an empty block, before the server starts.
//
// If the first write to a block fails, the index goes on counting that record. The server would keep
// its number as a hole, at which recovery stops. Without an index it counts what the blocks hold.
func (d *dataDir) forgetFailedWrites() error {
	root := streamsOf(d.path, journalAccount)
	streams, _ := os.ReadDir(root) // there are none at first, and the server reports any other fault
	for _, stream := range streams {
		dir := streamDir(filepath.Join(root, stream.Name()))
		if numbers, _ := dir.blockNumbers(); !slices.ContainsFunc(numbers, dir.isEmptyBlock) {
			continue
		}
		if err := os.Remove(dir.index()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (d streamDir) isEmptyBlock(number int) bool {
	info, err := os.Lstat(d.block(number))
	return err == nil && info.Size() == 0
}
