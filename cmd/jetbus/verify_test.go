package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"jetbus"
	"jetbus/cmd/jetbus/internal/exit"
)

// serving runs work against a broker on a data directory, and then stops that.
func serving(t *testing.T, data string, work func(shell)) {
	t.Helper()
	cfg := jetbus.DefaultConfig()
	cfg.Data, cfg.AMQP, cfg.STOMP, cfg.HTTP = data, "127.0.0.1:0", "", "127.0.0.1:0"
	cfg.Namespaces = map[string]jetbus.Namespace{"billing": {}}
	b, err := jetbus.Start(context.Background(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	work(shell{T: t, broker: b}.over("amqp"))
}

// snapshotOf has all that could change about the files of a directory.
func snapshotOf(t *testing.T, dir string) (all []any) {
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			content, _ := os.ReadFile(path) // a folder has none
			all = append(all, path, info.Mode(), info.ModTime(), content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func blockOf(data, number string) string {
	return filepath.Join(data, "jetstream", "JOURNALS", "streams", "JETBUS_default", "msgs", number+".blk")
}

func TestVerifyReportsDamageAndSalvagesTheRest(t *testing.T) {
	t.Parallel()
	data, salvage, s := t.TempDir(), filepath.Join(t.TempDir(), "new"), shell{T: t}
	serving(t, data, func(s shell) {
		for _, text := range []string{"first", "second", "third"} {
			s.run("", "send", "orders\u202e", text)
		}
		s.run("", "send", "q", "invoice", "--namespace=billing")
		ends(t, exit.Conflict, "is in use by a jetbus", nil, "verify", data)
	})
	ends(t, 0, "The namespace default is sound: 5 records, with 3 messages in 1 queue or topic.", nil, "verify", data)

	block := readIn(t, filepath.Dir(blockOf(data, "1")), "1.blk")
	s.equal(os.WriteFile(blockOf(data, "1"), bytes.Replace(block, []byte("second"), []byte("sec0nd"), 1), 0o600), nil)
	before := snapshotOf(t, data)
	report := string(ends(t, exit.Damaged, "add --salvage DIR", nil, "verify", data))
	for _, want := range []string{
		"The namespace billing is sound", "The namespace default is damaged. A salvage has 2 messages", "1.blk is damaged in the ",
		"Record 4, stored after 2", "It held operations.", `queue "orders\u202e": may be missing the messages 2` + "\n",
	} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
	var found jetbus.StoreReport
	s.equal(json.Unmarshal(ends(t, 0, `"damaged": true`, nil, "verify", data, "--salvage", salvage, "--json"), &found), nil)
	s.equal(listed(found.Namespaces[1].Losses[0].MayBeMissing), "2")
	s.equal(snapshotOf(t, data), before)

	ends(t, 0, "The namespace default is sound", nil, "verify", salvage)
	serving(t, salvage, func(s shell) {
		s.equal(s.run("", "receive", "orders\u202e", "--count=2", "--timeout=1m"), "first\nthird\n")
		s.equal(s.run("", "receive", "q", "--count=1", "--timeout=1m", "--namespace=billing"), "invoice\n")
	})

	cfg := jetbus.DefaultConfig()
	cfg.Data, cfg.AMQP, cfg.STOMP, cfg.HTTP = data, "127.0.0.1:0", "", ""
	s.equal(os.Remove(filepath.Join(filepath.Dir(blockOf(data, "1")), "index.db")), nil) // as a crash would have left it
	if _, err := jetbus.Start(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "jetbus verify") {
		t.Errorf("a start on the damage gives %v", err)
	}
}

func TestVerifyNamesTheMessagesOfAMissingBlock(t *testing.T) {
	t.Parallel()
	data, salvage, body := t.TempDir(), t.TempDir(), strings.Repeat("x", 900<<10)
	serving(t, data, func(s shell) {
		for range 20 { // nine fill a block
			s.run(body, "send", "q")
		}
		keeper{s}.admin(0, "Saved", nil, "backup", filepath.Join(t.TempDir(), "for its checkpoint"))
	})
	shell{T: t}.equal(os.Remove(blockOf(data, "2")), nil)
	ends(t, 0, "It held bodies.\n"+`  queue "q": missing are the messages 10-18`+"\nWrote the salvage", nil, "verify", data, "--salvage", salvage)
	serving(t, salvage, func(s shell) {
		s.equal(s.run("", "receive", "q", "--count=11", "--timeout=1m") == strings.Repeat(body+"\n", 11), true)
	})
}

func TestVerifyCannotVouchForAJournalWithoutItsLastFile(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	serving(t, data, func(shell) {})
	shell{T: t}.equal(os.Remove(filepath.Join(data, "JETBUS_default.last")), nil)
	ends(t, 0, "a loss of the last records may not show\n  Nothing is known to be lost.", nil, "verify", data, "--salvage", t.TempDir())
}

func TestVerifyRefusesTheWrongDirectories(t *testing.T) {
	t.Parallel()
	data, other, s := t.TempDir(), t.TempDir(), shell{T: t}
	serving(t, data, func(shell) {})
	moved := filepath.Join(t.TempDir(), "another disk")
	s.equal(os.Rename(filepath.Join(data, "jetstream"), moved), nil)
	s.equal(os.Symlink(moved, filepath.Join(data, "jetstream")), nil)
	before := snapshotOf(t, data)
	s.equal(os.Symlink(filepath.Join(data, "jetstream"), filepath.Join(other, "link")), nil)
	s.equal(os.Symlink("loop", filepath.Join(other, "loop")), nil)
	ends(t, 1, "loop", nil, "verify", filepath.Join(other, "loop")) // as root can read all, this stands for what cannot be read
	ends(t, exit.Usage, "holds no store", nil, "verify", other)
	ends(t, exit.Usage, "holds no store", nil, "verify", filepath.Join(other, "missing"))
	for dir, want := range map[string]string{
		"": "must name a directory", other: "it is not empty", data: "within the original",
		filepath.Join(data, "a", "b"): "within the original", filepath.Join(other, "link", "new"): "within the original",
	} {
		ends(t, exit.Usage, want, nil, "verify", data, "--salvage="+dir)
	}
	s.equal(snapshotOf(t, data), before)
}

// The stored data of the first version has a message that never expires.
func TestABrokerOfTodayServesOldDataAndItsBackup(t *testing.T) {
	t.Parallel()
	stored, data := filepath.Join("..", "..", "durable", "testdata", "stored", "1"), t.TempDir()
	shell{T: t}.equal(os.CopyFS(data, os.DirFS(filepath.Join(stored, "data"))), nil)
	serving(t, data, func(s shell) {
		for range 2 {
			s.equal(s.run("", "receive", "paged.once", "--count=2", "--timeout=1m"), "forgotten\nremembered\n")
			keeper{s}.admin(0, "Restored", nil, "restore", filepath.Join(stored, "backup"), "--replace")
		}
	})
}
