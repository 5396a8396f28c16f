package main

import "jetbus/cmd/jetbus/internal/exit"

// The exit codes, as run returns them.
const (
	exitFailure = int(exit.Failure)
	exitUsage   = int(exit.Usage)
)
