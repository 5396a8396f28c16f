package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestEveryCommandIsInAGroupAndHasJSON(t *testing.T) {
	model := newParser(&commandLine{}, &streams{}).Model
	for _, command := range model.Leaves(true) {
		if group := command.ClosestGroup(); group == nil || groupTitles[group.Key] == "" || command.Help == "" {
			t.Errorf("%s lacks a group or help", command.Path())
		}
		hasJSON := slices.ContainsFunc(command.Flags, func(f *kong.Flag) bool { return f.Name == "json" })
		if !hasJSON && !slices.Contains([]string{"serve", "cert", "completion"}, command.Name) {
			t.Errorf("%s lacks --json", command.Path())
		}
	}
}

func TestAMistakeInTheWordsNamesTheirHelp(t *testing.T) {
	for line, want := range map[string]string{
		"qeue":                           `did you mean "queue"?` + "\nSee: jetbus --help\n",
		"sub create":                     `expected "<topic>"` + "\nSee: jetbus subscription create --help\n",
		"status http://ann:secret@there": "unexpected argument http://there\nSee: jetbus status --help\n",
	} {
		var stderr strings.Builder
		if code := run(t.Context(), strings.Fields(line), &streams{err: &stderr}); code != exitUsage || !strings.HasSuffix(stderr.String(), want) {
			t.Errorf("%s ended with %d and said %q", line, code, stderr.String())
		}
	}
}

func TestTheVersionNeedsNoBroker(t *testing.T) {
	for _, word := range []string{"version", "--version"} {
		var stdout strings.Builder
		if code := run(t.Context(), []string{word}, &streams{out: &stdout}); code != 0 || !strings.HasPrefix(stdout.String(), "jetbus ") {
			t.Errorf("%s ended with %d and printed %q", word, code, stdout.String())
		}
	}
}
