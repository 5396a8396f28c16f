package server

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// binary builds the broker where `make build` does, once per process, and returns its path.
var binary = sync.OnceValues(func() (string, error) {
	gomod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(gomod)))
	path := filepath.Join(root, "jetbus")

	build := exec.Command("go", "build", "-o", path, "./cmd/jetbus")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build jetbus: %w\n%s", err, output)
	}
	return path, nil
})
