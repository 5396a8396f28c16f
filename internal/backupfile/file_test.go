package backupfile_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"jetbus/internal/backupfile"
	"jetbus/jms"
)

// fileOf has a namespace for each of data.
func fileOf(t testing.TB, data ...string) []byte {
	var file bytes.Buffer
	w := backupfile.NewWriter(&file)
	for _, d := range data {
		err := w.Begin(backupfile.Head{Namespace: "n", Taken: time.Unix(0, 0).UTC(), Version: "v", Format: 1, Bytes: int64(len(d))})
		if _, failed := io.WriteString(w, d); err != nil || failed != nil {
			t.Fatal(err, failed)
		}
	}
	if err := w.End(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func read(file []byte) (all []string, _ error) {
	for r := backupfile.NewReader(bytes.NewReader(file)); ; {
		if _, err := r.Next(); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(r)
		if err != nil {
			return nil, err
		}
		all = append(all, string(data))
	}
}

func wantRefusal(t *testing.T, file []byte, cause string) {
	t.Helper()
	if _, err := read(file); jms.CodeOf(err) != jms.Invalid || !strings.Contains(err.Error(), cause) {
		t.Errorf("%.80q gives %v, want %q", file, err, cause)
	}
}

func TestTheFormat(t *testing.T) {
	head := `{"namespace":"n","taken":"1970-01-01T00:00:00Z","version":"v","format":1,"bytes":2}`
	want := "896a6574627573206261636b75700d0a1a0a 01" +
		"4e 00000053" + hex.EncodeToString([]byte(head)) + "398af2d1" +
		"44 00000002 6869 16a48c0b" +
		"45 00000000 5a526536"
	if got := hex.EncodeToString(fileOf(t, "hi")); got != strings.ReplaceAll(want, " ", "") {
		t.Errorf("got %s", got)
	}
}

func TestNamespacesOfAnySizeComeBack(t *testing.T) {
	want := []string{"", "a", strings.Repeat("0123456", 100_000), strings.Repeat("x", 256<<10), ""}
	if got, err := read(fileOf(t, want...)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %.20q, %v", got, err)
	}
}

func TestEveryCutAndEveryChangedByteIsFound(t *testing.T) {
	file := fileOf(t, "one", "two")
	for i := range file {
		if i > 0 {
			wantRefusal(t, file[:i], "cut short")
		}
		changed := slices.Clone(file)
		changed[i] ^= 1
		wantRefusal(t, changed, "backup")
	}
}

func TestARefusalNamesItsCause(t *testing.T) {
	file := fileOf(t, "one", "two")
	later := slices.Clone(file)
	later[18] = 2
	data := bytes.Index(file, []byte("D\x00\x00\x00\x03one"))
	var failed bytes.Buffer
	w := backupfile.NewWriter(&failed)
	if err := w.Begin(backupfile.Head{}); err != nil {
		t.Fatal(err)
	}
	w.Fail(errors.New("the disk broke"))

	wantRefusal(t, nil, "it is empty")
	wantRefusal(t, []byte("queues:\n"), "not a jetbus backup")
	wantRefusal(t, bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n")), "converted as text")
	wantRefusal(t, later, "run a newer jetbus")
	wantRefusal(t, slices.Concat(file, file), "follows its end mark")
	wantRefusal(t, slices.Concat(file[:data], file[data+12:]), "checksum")
	wantRefusal(t, failed.Bytes(), "the disk broke")
}
