//go:build interop

package faults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const (
	mib      = 1 << 20
	diskSize = 256 * mib

	// isolated is set in the environment of a process that has mounts of its own.
	isolated = "FAULTS_ISOLATED"
)

// TestMain starts again in a private mount namespace, where it may mount, and the mounts end with it.
func TestMain(m *testing.M) {
	if os.Getenv(isolated) != "" {
		os.Exit(m.Run())
	}
	unshare, err := exec.LookPath("unshare")
	if err == nil {
		err = syscall.Exec(unshare, append([]string{"unshare", "--map-root-user", "--mount"}, os.Args...), append(os.Environ(), isolated+"=1"))
	}
	fmt.Fprintln(os.Stderr, "cannot run unshare:", err)
	os.Exit(1)
}

// disk is the directory of a small file system.
type disk string

func mountDisk(t *testing.T) disk {
	t.Helper()
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("size=", diskSize)); err != nil {
		t.Fatal("mount a tmpfs:", err)
	}
	t.Cleanup(func() {
		if err := syscall.Unmount(dir, syscall.MNT_DETACH); err != nil {
			t.Error(err)
		}
	})
	return disk(dir)
}

func (d disk) filler() string { return filepath.Join(string(d), "filler") }

// fill takes all the free space but some bytes. It goes in steps, since the broker writes and frees meanwhile.
func (d disk) fill(leave int64) error {
	file, err := os.OpenFile(d.filler(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	for zeros := make([]byte, mib); ; {
		var fs syscall.Statfs_t
		if err := syscall.Statfs(string(d), &fs); err != nil {
			return err
		}
		excess := int64(fs.Bavail)*fs.Bsize - leave
		if excess <= 0 {
			return nil
		}
		if _, err := file.Write(zeros[:min(excess, mib)]); err != nil && !errors.Is(err, syscall.ENOSPC) {
			return err
		}
	}
}

// keepFull also takes what the broker reclaims.
func (d disk) keepFull(until <-chan struct{}) error {
	for tick := time.Tick(time.Millisecond); ; {
		if err := d.fill(0); err != nil {
			return err
		}
		select {
		case <-tick:
		case <-until:
			return nil
		}
	}
}

func (d disk) clear() error { return os.Remove(d.filler()) }
