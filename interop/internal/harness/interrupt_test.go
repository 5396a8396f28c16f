//go:build linux

package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// It takes a child, since only a write to descriptor 1 or 2 ends a Go program.
func TestAClosedPipeEndsTheContextAndNotTheProgram(t *testing.T) {
	const inChild = "HARNESS_TEST_CHILD"
	if os.Getenv(inChild) != "" {
		ctx, out := Interruptible(os.Stdout)
		fmt.Fprintln(out, "round 1")
		if cause := context.Cause(ctx); !errors.Is(cause, syscall.EPIPE) {
			t.Errorf("the context's cause is %v", cause)
		}
		return
	}
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	r.Close()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env, child.Stdout = append(os.Environ(), inChild+"=1"), w
	if err := child.Run(); err != nil {
		t.Errorf("the child ended with %v", err)
	}
}
