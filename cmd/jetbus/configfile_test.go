package main

import (
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"jetbus"
)

// serveConfig returns what "jetbus serve" would start with, given a configuration file.
func serveConfig(t *testing.T, file string, args ...string) (jetbus.Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "jetbus.yaml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("JETBUS_CONFIG", path)
	var cli commandLine
	_, err := newParser(&cli, &streams{out: io.Discard, err: io.Discard}, only("serve")...).Parse(append([]string{"serve"}, args...))
	cfg := cli.Serve.config()
	cfg.Log = jetbus.DefaultConfig().Log
	return cfg, err
}

func TestAConfigurationFileMeansTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "data: /srv/café\nstomp: off\nmemory: 1GiB\nlock-duration: 30s\nmax-deliveries: 3\nno-auto-create: true\nstomp-server-name: RabbitMQ\n"
	want := jetbus.DefaultConfig()
	want.STOMPServerName = "RabbitMQ"
	want.Data, want.STOMP, want.Memory = "/srv/café", "", 1<<30
	want.LockDuration, want.MaxDeliveries, want.NoAutoCreate = 30*time.Second, 3, true
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]string{
		"clean":             clean,
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"a byte-order mark": "\ufeff" + clean,
		"UTF-16":            utf16,
		"comments":          "# The broker\n---\n" + strings.ReplaceAll(clean, "\n", "  # why\n\n"),
		"quotes and yes":    strings.NewReplacer("off", `"off"`, "1GiB", "'1 GiB'", "true", "yes", ": 3\n", ": 03\n").Replace(clean),
	} {
		if got, err := serveConfig(t, file); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	for _, empty := range []string{"", "# nothing yet\n"} {
		if got, err := serveConfig(t, empty); err != nil || !reflect.DeepEqual(got, jetbus.DefaultConfig()) {
			t.Errorf("%q: got %+v, %v", empty, got, err)
		}
	}
}

func TestAFlagBeatsAVariableWhichBeatsTheFile(t *testing.T) {
	t.Setenv("JETBUS_MEMORY", "not even a size")
	t.Setenv("JETBUS_MAX_DISK", "2GiB")
	got, err := serveConfig(t, "memory: 3GiB\nmax-disk: 3GiB\ndata: file\n", "--memory", "1GiB")
	if err != nil || got.Memory != 1<<30 || got.MaxDisk != 2<<30 || got.Data != "file" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAnEmptyVariableIsNone(t *testing.T) {
	for _, name := range []string{"AMQP", "MEMORY", "NO_AUTO_CREATE", "DATA"} {
		t.Setenv("JETBUS_"+name, "")
	}
	want := jetbus.DefaultConfig()
	want.Data = "file"
	if got, err := serveConfig(t, "data: file\n"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestABadSettingIsAUsageErrorThatNamesItsSource(t *testing.T) {
	for _, test := range []struct{ variable, flag, want string }{
		{"1KiB", "--no-auto-create", "jetbus: JETBUS_MEMORY: --memory must be at least"},
		{"much", "--no-auto-create", `JETBUS_MEMORY="much"`},
		{"1KiB", "--memory=2KiB", "jetbus: --memory must be at least"},
	} {
		t.Setenv("JETBUS_MEMORY", test.variable)
		var said strings.Builder
		code := run(t.Context(), []string{"serve", test.flag}, &streams{err: &said})
		if code != exitUsage || !strings.Contains(said.String(), test.want) {
			t.Errorf("%+v: ended with %d and said %q", test, code, said.String())
		}
	}
}

func TestAMistakeInTheFileNamesItsLineAndCause(t *testing.T) {
	for file, want := range map[string]string{
		"data: d\nmax_disk: 1GiB\n":  `line 2: max_disk is not a setting; did you mean max-disk?`,
		"queue:\n  q:":               `line 1: queue is not a setting; did you mean queues?`,
		"logLevel: warn":             `did you mean log-level?`,
		"colour: red":                `line 1: colour is not a setting; the keys are queues, topics, patterns,`,
		"queues:\n\tq:":              "line 2: it is not YAML: it is indented with a tab",
		"data:\u00a0d\nmemory: 1GiB": "line 1: it is not YAML: it has a no-break space",
		"topics: {t: {subscriptions: {s: {sql: a}}}}": "status, skip-filter-errors, rules",
		"\nnats-password: *hush":                      "line 2: it is not YAML: put a name or a value in quotes",
		"nats-password: !hush":                        "line 1: anchors, aliases and tags",
		"data: " + strings.Repeat("[", 1<<20):         "max depth",
		"config: other.yaml\n":                        `line 1: config is not a setting`,
		"\nmemory: 1,5GiB\n":                          `line 2: memory "1,5GiB" is not a size`,
		"lock-duration: 30\n":                         `line 1: lock-duration "30" is not a time`,
		"max-deliveries: 2.5\n":                       `line 1: max-deliveries must be from 1 to 65535, not "2.5"`,
		"data: d\nmemory: 1MiB\n":                     "line 2: --memory must be at least",
		"data: d\nstomp: 61613\n":                     "line 2: --stomp must be HOST:PORT",
		"amqp: off\nstomp: off\n":                     "line 1: --amqp and --stomp cannot both be off",
		"no-auto-create: maybe\n":                     "line 1: no-auto-create ",
		"data:\n":                                     "line 1: data needs one plain value",
		"data: [a, b]\n":                              "line 1: data needs one plain value",
		"data: a\n---\ndata: b\n":                     `line 3: "data" is set twice, first on line 1`,
		"data: a\ndata: b\n":                          `line 2: "data" is set twice`,
		"data=/srv\n":                                 "line 1: expected lines such as",
		"data: caf\xe9\n":                             "invalid UTF-8",
		strings.Repeat("#", maxTextSize+1):            "larger than 32MiB",
	} {
		if _, err := serveConfig(t, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want an error that says %q", file, err, want)
		}
	}
}

func TestACertificateTurnsOnTheTLSPorts(t *testing.T) {
	const pair = "tls-cert: c\ntls-key: k\n"
	for file, want := range map[string][2]string{
		"":                                       {},
		"amqps: off\nstomps: off":                {},
		pair:                                     {"127.0.0.1:5671", "127.0.0.1:61614"},
		pair + "amqps: off\nstomps: 127.0.0.1:1": {"", "127.0.0.1:1"},
		pair + "amqps: 127.0.0.1:1\nstomps: off": {"127.0.0.1:1", ""},
	} {
		if got, err := serveConfig(t, file); err != nil || [2]string{got.AMQPS, got.STOMPS} != want || got.AMQP != jetbus.DefaultConfig().AMQP {
			t.Errorf("%q: got %+v, %v", file, got, err)
		}
	}
}

func TestOriginsAreAList(t *testing.T) {
	want := []string{"https://a.example", "http://b.example:3000"}
	for file, flags := range map[string][]string{
		"allow-origin: https://a.example,http://b.example:3000":           nil,
		"allow-origin: https://a.example, http://b.example:3000":          nil,
		"allow-origin: [https://a.example, 'http://b.example:3000']":      nil,
		"allow-origin:\n  - https://a.example\n  - http://b.example:3000": nil,
		"allow-origin: '*'": {"--allow-origin", want[0], "--allow-origin", want[1]},
	} {
		if got, err := serveConfig(t, file, flags...); err != nil || !reflect.DeepEqual(got.AllowOrigins, want) {
			t.Errorf("%q: got %q, %v", file, got.AllowOrigins, err)
		}
	}
}

func TestAMistakeThatOnlyTheStartFindsNamesItsFile(t *testing.T) {
	dir := t.TempDir()
	for file, want := range map[string]string{
		"\nentities: missing.json": "jetbus.yaml: line 2: --entities cannot be read",
		"tls-cert: missing.pem\ntls-key: missing.pem\namqps: off\nstomps: off": "jetbus.yaml: line 1: --tls-cert cannot be read",
		"queues:\n  q: {forward-to: nowhere}":                                  "jetbus.yaml cannot be applied",
	} {
		if _, err := serveConfig(t, file); err != nil {
			t.Fatal(err)
		}
		var said strings.Builder
		code := run(t.Context(), []string{"serve", "--data", dir, "--amqp=127.0.0.1:0", "--stomp=off", "--http=off"}, &streams{err: &said})
		if code != exitUsage || !strings.Contains(said.String(), want) {
			t.Errorf("%q: ended with %d and said %q", file, code, said.String())
		}
	}
}

func TestEveryServeFlagHasItsVariable(t *testing.T) {
	for _, command := range newParser(&commandLine{}, &streams{}).Model.Children {
		for _, flag := range command.Flags {
			want := "JETBUS_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
			if command.Name == "serve" && !reflect.DeepEqual(flag.Envs, []string{want}) {
				t.Errorf("--%s has the variables %v, want %s", flag.Name, flag.Envs, want)
			}
		}
	}
}
