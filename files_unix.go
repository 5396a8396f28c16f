//go:build unix

package jetbus

import "syscall"

// maxOpenFiles returns the process's limit, which Go has raised as far as it may.
func maxOpenFiles() int {
	limit := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // it fails only on a bad argument
	return int(min(limit.Cur, 1<<20))
}
