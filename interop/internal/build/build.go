// Package build compiles the programs that the tests run.
package build

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Once returns a function that builds a main package, once per process, at a
// path under the module's root. It returns that path in full.
func Once(pkg, path string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		gomod, err := exec.Command("go", "env", "GOMOD").Output()
		if err != nil {
			return "", fmt.Errorf("find the module: %w", err)
		}
		root := filepath.Dir(strings.TrimSpace(string(gomod)))
		path := filepath.Join(root, path)

		build := exec.Command("go", "build", "-o", path, pkg)
		build.Dir = root
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", pkg, err, output)
		}
		return path, nil
	})
}
