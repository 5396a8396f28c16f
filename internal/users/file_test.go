package users

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func write(t *testing.T, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "users.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAMistakeNamesItsLineAndNoSecret(t *testing.T) {
	const ann = "users:\n  ann:\n    "
	for text, want := range map[string]string{
		"user:\n":                                             "line 1: user is not a key of the users file; did you mean users?",
		ann + "lisen: q":                                      "line 3: lisen is not a key of a user; did you mean listen?",
		ann + "password: hush":                                "line 3: a password must be a bcrypt hash",
		ann + "password: *hush":                               "line 3: it is not YAML",
		ann + "password:hush":                                 "line 3: expected lines such as",
		ann + "{password:hush: x}":                            "line 3: this is not a key of a user",
		ann + "primary-key: hush":                             "line 3: a key must have 32 characters",
		ann + "send: #":                                       `line 3: expected plain text; put it in quotes if it starts with a sign, as in "#"`,
		ann + "send: >\n      q":                              "line 3: expected plain text",
		ann + "send:\n    - q\n    - a#":                      "line 5: in \"a#\", * may only end a word",
		ann + "send: queue://q":                               `line 3: a right is on the queue and the topic of a name alike: write "q"`,
		ann + "monitor: maybe":                                "line 3: expected true or false",
		ann + "certificate: ann":                              "line 3: a certificate is named by its whole subject",
		ann + "certificate: subject=CN=a":                     "line 3: a certificate is named by its whole subject",
		ann + "certificate: CN=a, O=b":                        "line 3: a certificate is named by its whole subject",
		ann + `certificate: CN=Zo\C3\AB`:                      "line 3: a certificate is named by its whole subject",
		ann + "namespaces: {Big: {}}":                         `line 3: "Big" is no namespace`,
		ann + "namespaces: {a: {sned: q}}":                    "line 3: sned is not a right; did you mean send?",
		ann + "send: q\n  ann:":                               "line 4: ann is set twice, first on line 2",
		ann + "certificate: CN=a\n  bob: {certificate: CN=a}": "line 4: ann and bob have the same certificate",
		"users:\n  anonymous: {certificate: CN=a}":            "line 2: anonymous stands for the clients that do not log in",
		"users:\n  'a:hush':":                                 "line 2: a user's name is",
		"users:\n\tann:":                                      "line 2: it is not YAML: indent with spaces",
		"users:\n---\nusers:":                                 "line 2: a users file is one YAML document",
		"users:\n  ann: &a {send: q}\n  bob: *a":              "line 3: expected lines such as",
		"#" + strings.Repeat(" ", maxFileSize):                "it is larger than 4MiB",
	} {
		if _, err := Read(write(t, text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestANameIsCountedInCharacters(t *testing.T) {
	longest := strings.Repeat("ë", 256)
	if fits, over := CheckName(longest), CheckName(longest+"e"); fits != nil || over == nil {
		t.Errorf("256 characters: %v; 257: %v", fits, over)
	}
}

const commented = `# Ours.
users: # all
  # The shop.
  zoë: # first
    send: [orders, "a.#"] # both
    listen:
      - replies # one
      - two
    namespaces:
      billing: {manage: [invoices]}
  bob: {send: [x]} # flow
`

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := &File{Users: map[string]*Entry{
		"bob": {Rights: Rights{Send: []string{"x"}}},
		"zoë": {
			Rights:     Rights{Send: []string{"orders", "a.#"}, Listen: []string{"replies", "two"}},
			Namespaces: map[string]*Rights{"billing": {Manage: []string{"invoices"}}},
		},
	}}
	windows := strings.ReplaceAll(commented, "\n", "\r\n")
	for _, text := range []string{commented, "\ufeff" + windows, must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows))} {
		if got := must(Read(write(t, text))); !reflect.DeepEqual(got, want) {
			t.Errorf("%.20q: got %+v", text, got)
		}
	}
}

func TestAnEditKeepsCommentsAndOrderAndHidesTheFile(t *testing.T) {
	path := write(t, commented)
	edit := func(want string, change func(*File)) {
		t.Helper()
		if err := Edit(path, func(f *File) error { change(f); return nil }); err != nil {
			t.Fatal(err)
		}
		if got := string(must(os.ReadFile(path))); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	edit(strings.Replace(commented, "      - two\n", "      - '#'\n", 1)+"  al:\n    monitor: true\n", func(f *File) {
		f.Users["zoë"].Listen[1], f.Users["al"] = "#", &Entry{Monitor: true}
	})
	for old, want := range map[os.FileMode]os.FileMode{0o600: 0o600, 0o640: 0o640, 0o666: 0o640} {
		if err := os.Chmod(path, old); err != nil {
			t.Fatal(err)
		}
		edit("# Ours.\nusers: # all\n", func(f *File) { clear(f.Users) })
		if mode := must(os.Stat(path)).Mode().Perm(); mode != want {
			t.Errorf("the mode %o became %o, want %o", old, mode, want)
		}
	}
	path = write(t, "# Nothing yet.\n")
	edit("# Nothing yet.\nusers:\n  al:\n    nats: true\n", func(f *File) { f.Users["al"] = &Entry{NATS: true} })
}

func TestAnEditThatFailsOrCollidesChangesNothing(t *testing.T) {
	path := write(t, commented)
	err := Edit(path, func(f *File) error {
		if err := Edit(path, func(*File) error { return nil }); err == nil || !strings.Contains(err.Error(), "another command is changing it") {
			t.Errorf("a second edit at once got %v", err)
		}
		f.Users["bob"].Password = "plain"
		return nil
	})
	if left := must(os.ReadDir(filepath.Dir(path))); err == nil || string(must(os.ReadFile(path))) != commented || len(left) != 1 {
		t.Errorf("got %v, and the folder has %v", err, left)
	}
}
