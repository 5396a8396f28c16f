package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"jetbus"
	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/exit"
)

// keeper runs commands against a new broker with the given further namespaces.
type keeper struct{ shell }

func newKeeper(t *testing.T, namespaces ...string) keeper {
	cfg := jetbus.DefaultConfig()
	cfg.Data, cfg.AMQP, cfg.STOMP, cfg.HTTP = t.TempDir(), "127.0.0.1:0", "", "127.0.0.1:0"
	cfg.Namespaces = map[string]jetbus.Namespace{}
	for _, name := range namespaces {
		cfg.Namespaces[name] = jetbus.Namespace{}
	}
	b, err := jetbus.Start(context.Background(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { b.Close() })
	return keeper{shell{T: t, broker: b}.over("amqp")}
}

// ends runs a command, which must end with the code and say the text on one of its streams. It returns the output.
func ends(t *testing.T, code exit.Code, says string, input []byte, args ...string) []byte {
	t.Helper()
	var out, complaint bytes.Buffer
	got := run(t.Context(), args, &streams{in: bytes.NewReader(input), out: &out, err: &complaint})
	if said := out.String() + complaint.String(); got != int(code) || !strings.Contains(said, says) || strings.Contains(said, "secret") {
		t.Errorf("%q ended with %d and said %.500q, want %d, %q and no password", args, got, said, code, says)
	}
	return out.Bytes()
}

func (k keeper) admin(code exit.Code, says string, input []byte, args ...string) []byte {
	k.Helper()
	return ends(k.T, code, says, input, append(args, "--url=http://"+k.broker.HTTPAddr())...)
}

func (k keeper) wantFirst(namespace, text string) {
	k.Helper()
	k.equal(k.run("", "receive", "q", "--count=1", "--namespace", namespace), text+"\n")
}

func TestABackupCoversEveryNamespace(t *testing.T) {
	t.Parallel()
	old, file := newKeeper(t, "billing"), filepath.Join(t.TempDir(), "all.backup")
	old.run("", "send", "q", "plain")
	old.run("", "send", "q", "invoice", "--namespace=billing")
	old.admin(0, "Saved the namespace billing", nil, "backup", file)

	lacking := newKeeper(t)
	lacking.admin(exit.NotFound, "the namespace billing, and the broker has not", nil, "restore", file)
	lacking.admin(exit.NotFound, "has no namespace other", nil, "restore", file, "--namespace=other")
	one := old.admin(0, "Saved", nil, "backup", "-", "--namespace=billing")
	lacking.admin(0, "Restored the namespace default", one, "restore", "-", "--namespace=default")
	lacking.wantFirst("default", "invoice")

	// What stands in the way of the last namespace keeps the first as it is.
	fresh, whole := newKeeper(t, "billing"), readIn(t, filepath.Dir(file), "all.backup")
	fresh.run("", "send", "q", "in the way", "--namespace=billing")
	fresh.admin(exit.Conflict, "nothing was restored", nil, "restore", file)
	fresh.admin(exit.Usage, "standard input: the backup is cut short", whole[:len(whole)-1], "restore", "-", "--replace")
	fresh.admin(0, "Would restore the namespace billing", nil, "restore", file, "--replace", "--dry-run")
	fresh.admin(exit.NotFound, "", nil, "queue", "show", "q")

	var restored []api.Restored
	fresh.equal(json.Unmarshal(fresh.admin(0, "", nil, "restore", file, "--replace", "--json"), &restored), nil)
	fresh.equal([]int{len(restored), restored[1].Queues, restored[1].Messages}, []int{2, 1, 1})
	fresh.wantFirst("default", "plain")
	fresh.wantFirst("billing", "invoice")
}

func TestABackupFileIsPrivateAndWholeOrAbsent(t *testing.T) {
	t.Parallel()
	k, dir := newKeeper(t), t.TempDir()
	file := filepath.Join(dir, "b")
	k.equal(os.WriteFile(file, []byte("precious"), 0o644), nil)
	k.admin(exit.Conflict, "--force", nil, "backup", file)
	k.admin(exit.NotFound, "was not written", nil, "backup", file, "--force", "--namespace=none")
	k.admin(exit.Usage, "not a plain file", nil, "backup", dir, "--force")
	k.admin(exit.Usage, "cannot write", nil, "backup", filepath.Join(dir, "missing", "b"))
	k.admin(exit.Usage, "not a jetbus backup", nil, "restore", file)
	k.admin(exit.Usage, "cannot read", nil, "restore", file+"x")
	k.equal(string(readIn(t, dir, "b")), "precious")

	k.admin(0, "Saved", nil, "backup", file, "--force")
	entries, err := os.ReadDir(dir)
	k.equal([]any{len(entries), err}, []any{1, nil})
	if info, _ := entries[0].Info(); runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the file has the mode %v", info.Mode())
	}
}

func TestABackupOfAllNamesTheRightThatItNeeds(t *testing.T) {
	t.Parallel()
	users := filepath.Join(t.TempDir(), "users.yaml")
	hash, _ := bcrypt.GenerateFromPassword([]byte("secret"), bcrypt.MinCost)
	k := newKeeper(t)
	k.equal(os.WriteFile(users, []byte("users:\n  ann: {password: '"+string(hash)+"', send: [q]}\n"), 0o600), nil)
	file := k.admin(0, "Saved", nil, "backup", "-")
	k.broker = newOperator(t, func(cfg *jetbus.Config) { cfg.Users = users }).broker
	for _, command := range []string{"backup", "restore"} {
		k.admin(exit.NotAllowed, "Manage", file, command, "-", "--user=ann", "--password=secret")
	}
}
