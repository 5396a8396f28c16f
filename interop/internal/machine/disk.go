//go:build linux

package machine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// File system types, from statfs(2).
const (
	tmpfs = 0x01021994
	ramfs = 0x858458f6
)

// MakeDataDir creates a fresh directory under parent, unless an fsync there would be free.
func MakeDataDir(parent string) (string, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return "", err
	}
	var fs syscall.Statfs_t
	if err := syscall.Statfs(parent, &fs); err != nil {
		return "", fmt.Errorf("%s: %w", parent, err)
	}
	if kind := uint32(fs.Type); kind == tmpfs || kind == ramfs {
		return "", fmt.Errorf("%s is in memory; give -data a directory on a real disk", parent)
	}
	return os.MkdirTemp(parent, "bench-")
}

// FsyncRate measures how often a second the disk stores one more KiB at the end of a file.
func FsyncRate(dir string) (float64, error) {
	file, err := os.Create(filepath.Join(dir, "fsync"))
	if err != nil {
		return 0, err
	}
	defer file.Close()

	record := make([]byte, 1<<10)
	start, count := time.Now(), 0
	for ; time.Since(start) < 2*time.Second; count++ {
		_, err := file.Write(record)
		if err := errors.Join(err, file.Sync()); err != nil {
			return 0, err
		}
	}
	return float64(count) / time.Since(start).Seconds(), nil
}
