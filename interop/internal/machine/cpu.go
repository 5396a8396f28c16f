//go:build linux

// Package machine measures the processors and the disk that a benchmark runs on.
package machine

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// Processors describes the cores that this process may use, such as "2 cores of AMD EPYC 7B13".
func Processors() (string, error) {
	info, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		return "", err
	}
	model := runtime.GOARCH // not every architecture names its model
	for line := range strings.Lines(string(info)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			model = strings.TrimSpace(value)
			break
		}
	}
	return fmt.Sprintf("%d cores of %s", runtime.NumCPU(), model), nil
}

// CPUTime returns the user and system time of all the threads of the processes so far, in steps of 10 ms.
func CPUTime(pids ...int) (total time.Duration, err error) {
	for _, pid := range pids {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err != nil {
			return 0, err
		}
		// See proc_pid_stat(5). The second field is a name in brackets, which may hold spaces.
		const firstAfterName, utime, stime, tick = 3, 14, 15, 10 * time.Millisecond
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		for _, field := range []int{utime, stime} {
			ticks, err := strconv.Atoi(string(fields[field-firstAfterName]))
			if err != nil {
				return 0, err
			}
			total += time.Duration(ticks) * tick
		}
	}
	return total, nil
}
