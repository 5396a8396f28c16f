package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"jetbus"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/internal/users"
	"jetbus/jms/access"
)

// usersFile runs "jetbus user" on a file of its own.
type usersFile struct {
	shell
	path string
}

func newUsersFile(t *testing.T) usersFile {
	return usersFile{shell{T: t}, filepath.Join(t.TempDir(), "users.yaml")}
}

func (f usersFile) args(line string) []string {
	return strings.Fields("user " + line + " --users=" + f.path)
}

func (f usersFile) call(line string, in io.Reader) (code exit.Code, said string) {
	var output strings.Builder
	return exit.Code(run(f.Context(), f.args(line), &streams{in: in, out: &output, err: &output})), output.String()
}

func (f usersFile) do(line, input string) string {
	f.Helper()
	code, said := f.call(line, strings.NewReader(input))
	if code != 0 {
		f.Fatalf("%s ended with %d: %s", line, code, said)
	}
	return said
}

func (f usersFile) text() string {
	return string(readIn(f.T, filepath.Dir(f.path), filepath.Base(f.path)))
}

// admits reports whether ann can log in.
func (f usersFile) admits(password string) bool {
	file, err := users.Read(f.path)
	f.equal(err, nil)
	gate := users.NewGate(nil, zerolog.Nop())
	gate.Set(file.Policy())
	_, err = gate.Authenticate(f.Context(), access.Credentials{User: "ann", Password: password})
	return err == nil
}

func TestABrokerFollowsWhatTheUserCommandsWrite(t *testing.T) {
	f := newUsersFile(t)
	f.do("add ann --send orders", "secret\n")
	o := newOperator(t, func(cfg *jetbus.Config) { cfg.Users = f.path })
	const login = " --user=ann --password=secret"
	change := func(line string) {
		f.do(line, "")
		o.equal(o.broker.Reload(t.Context()), nil)
	}
	o.do("send orders tea" + login)
	o.refuses(exit.NotAllowed, "lacks the Listen right", "peek orders"+login)
	change("grant ann --listen orders")
	o.equal(o.bodies("peek orders"+login), "tea")
	change("revoke ann --send ORDERS")
	o.refuses(exit.NotAllowed, "lacks the Send right", "send orders tea"+login)
	change("remove ann")
	o.refuses(exit.NotAllowed, "the user name or the password is wrong", "peek orders"+login)
}

func TestAPipedPasswordIsTheSameHoweverItsLineWasSaved(t *testing.T) {
	f := newUsersFile(t)
	f.do("add ann", "first")
	for _, input := range []string{" é", " é\n", "\ufeff é\r\n", "\xff\xfe \x00\xe9\x00\r\x00\n\x00"} {
		f.do("passwd ann", input)
		f.equal(f.admits(" é"), true)
	}
	f.equal(f.admits("first"), false)
}

func TestAKeyLastsUntilItsSecondRotation(t *testing.T) {
	f := newUsersFile(t)
	f.do("add ann --no-password", "")
	primary := func(line string) string {
		var keys map[string]string
		f.equal(json.Unmarshal([]byte(f.do(line+" --json", "")), &keys), nil)
		return keys["primary-key"]
	}
	first := primary("key ann")
	f.equal(strings.Contains(f.do("key ann", ""), "SharedAccessKeyName=ann;SharedAccessKey="+first+"\n"), true)
	second := primary("key ann --rotate")
	f.equal([]bool{f.admits(first), f.admits(second)}, []bool{true, true})
	primary("key ann --rotate")
	f.equal([]bool{f.admits(first), f.admits(second)}, []bool{false, true})
}

func TestTheListHasRightsAndNoSecret(t *testing.T) {
	f := newUsersFile(t)
	f.do("add ann --send a,b --send a --monitor --nats", "secret")
	for _, line := range []string{
		"key ann", "grant ann --namespace * --manage #", "revoke ann --nats", "add till --certificate CN=till", "grant anonymous --listen news.#",
		"grant till --namespace billing --send x", "revoke till --namespace billing --send x",
	} {
		f.do(line, "")
	}
	f.equal(f.do("list", ""), `NAME       LOGS IN BY      NAMESPACE  SEND  LISTEN  MANAGE  ALSO
ann        keys, password  default    a, b  -       -       monitor
                           *          -     -       #
anonymous  -               default    -     news.#  -       -
till       CN=till         default    -     -       -       -
`)
	f.equal(strings.Join(strings.Fields(f.do("list --json", "")), ""),
		`[{"name":"ann","logins":["keys","password"],"monitor":true,"send":["a","b"],"namespaces":{"*":{"manage":["#"]}}},`+
			`{"name":"anonymous","listen":["news.#"]},{"name":"till","logins":["CN=till"]}]`)
}

func TestARefusedUserCommandChangesNothing(t *testing.T) {
	f := newUsersFile(t)
	if code, said := f.call("grant ann --send a", nil); code != exit.Usage || !strings.Contains(said, "no such file") {
		t.Errorf("without a file it ended with %d and said %q", code, said)
	}
	f.do("add ann --certificate CN=ann --send a", "")
	before := f.text()
	// With no input, a command that asked for a password first would say that none came.
	for _, c := range []struct {
		line, input string
		code        exit.Code
		says        string
	}{
		{"add ann", "", exit.Conflict, "has the user ann already"},
		{"add ann --no-password", "", exit.Conflict, "has the user ann already"},
		{"add a:b", "", exit.Usage, "a user's name is"},
		{"add bob", "", exit.Usage, "none came on standard input"},
		{"add bob", "two\nlines\n", exit.Usage, "a password is one line"},
		{"add bob", strings.Repeat("é", 37), exit.Usage, "1 to 72 bytes"},
		{"add bob --send a*b", "", exit.Usage, "* may only end a word"},
		{"add bob --certificate subject=CN=bob", "", exit.Usage, `after "subject="`},
		{"add bob --certificate CN=ann", "", exit.Usage, "ann and bob have the same certificate"},
		{"passwd bob", "", exit.NotFound, `has no user "bob"`},
		{"passwd anonymous", "", exit.Usage, "has no password, key or certificate"},
		{"key anonymous", "", exit.Usage, "has no password, key or certificate"},
		{"grant ann", "", exit.Usage, "name a right"},
		{"grant ann --send a --namespace Big", "", exit.Usage, `"Big" is no namespace`},
		{"revoke ann --send a,b", "", exit.NotFound, `"b" was not granted`},
		{"remove bob", "", exit.NotFound, `has no user "bob"`},
	} {
		if code, said := f.call(c.line, strings.NewReader(c.input)); code != c.code || !strings.Contains(said, c.says) || f.text() != before {
			t.Errorf("%s ended with %d and said %q, want %d and %q; the file is:\n%s", c.line, code, said, c.code, c.says, f.text())
		}
	}
	f.equal(os.WriteFile(f.path, []byte("users:\n  ann: {sned: a}\n"), 0o600), nil)
	for _, line := range []string{"list", "add bob", "remove ann"} {
		if code, said := f.call(line, strings.NewReader("")); code != exit.Usage || !strings.Contains(said, "users.yaml: line 2: sned") {
			t.Errorf("%s ended with %d and said %q", line, code, said)
		}
	}
}
