package main

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/jms/definition"
)

// completionTimeout is how long a press of Tab waits for the broker.
const completionTimeout = 2 * time.Second

// completionScripts have the shell call "jetbus suggest", with what has been typed in COMP_LINE.
var completionScripts = map[string]string{
	"bash": "complete -o default -C 'jetbus suggest --' jetbus\n",
	"zsh": `#compdef jetbus
_jetbus() {
  local -a suggestions
  suggestions=(${(f)"$(COMP_LINE="${(j: :)words[1,CURRENT]}" jetbus suggest)"})
  compset -P '--*='
  compadd -a suggestions || _files
}
compdef _jetbus jetbus
`,
	"fish": `function __jetbus_suggest
    env COMP_LINE=(commandline -cp) jetbus suggest
end
complete -c jetbus -f -n 'count (__jetbus_suggest) >/dev/null' -a '(__jetbus_suggest)'
`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Help is kong's longer description.
func (*completionCommand) Help() string {
	return `Put its line in the shell's start-up file:

	source <(jetbus completion bash)   # ~/.bashrc
	source <(jetbus completion zsh)    # ~/.zshrc, after compinit
	jetbus completion fish | source    # ~/.config/fish/config.fish`
}

// Run prints the script.
func (c *completionCommand) Run(stdio *streams) error {
	_, err := io.WriteString(stdio.out, completionScripts[c.Shell])
	return err
}

type suggestCommand struct {
	Words []string `arg:"" optional:"" help:"What bash adds: the program, the word that it will replace, and the one before."`
}

// Run prints the words that could come next, one to a line.
func (c *suggestCommand) Run(ctx context.Context, parser *kong.Kong, stdio *streams) error {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	entities := func(paths ...string) complete.PredictFunc {
		return func(a complete.Args) []string { return suggestEntities(ctx, a.Last, paths) }
	}
	command, err := kongplete.Command(parser, kongplete.WithPredictors(map[string]complete.Predictor{
		"queue":        entities("/queues"),
		"topic":        entities("/topics"),
		"subscription": entities("/subscriptions"),
		"holder":       entities("/queues", "/subscriptions"),
		"entity":       entities("/queues", "/topics", "/subscriptions"),
		"directory":    complete.PredictDirs("*"),
		"setting":      complete.PredictSet(definition.KeyNames(definition.OnQueue | definition.OnTopic | definition.OnSubscription)...),
	}))
	if err != nil {
		return err
	}
	extend(command, parser.Model.Node)
	var words strings.Builder
	completer := complete.New("jetbus", command)
	completer.Out = &words
	completer.Complete()
	for word := range strings.Lines(words.String()) {
		if len(c.Words) > 0 { // bash replaces only what follows the last colon
			word = word[strings.LastIndex(word, ":")+1:]
		}
		if _, err := io.WriteString(stdio.out, word); err != nil {
			return err
		}
	}
	return nil
}

// extend adds the choices that a flag's placeholder lists, and lets a command be completed
// after the short name of one, which has been typed in full.
func extend(command complete.Command, node *kong.Node) {
	for _, flag := range node.Flags {
		if choices := strings.Split(flag.PlaceHolder, "|"); len(choices) > 1 {
			command.GlobalFlags["--"+flag.Name] = complete.PredictSet(choices...)
		}
	}
	typed := strings.Fields(os.Getenv("COMP_LINE"))
	for _, child := range node.Children {
		extend(command.Sub[child.Name], child)
		for _, alias := range child.Aliases {
			if slices.Contains(typed, alias) {
				command.Sub[alias] = command.Sub[child.Name]
			}
		}
	}
}

// bareName matches what needs no quotes. No other name is suggested, since bash would type it in as code.
var bareName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_./+-]*$`)

// suggestEntities has nothing to say of a broker that does not answer.
func suggestEntities(ctx context.Context, prefix string, paths []string) (names []string) {
	broker, err := typedBroker(strings.Fields(os.Getenv("COMP_LINE")))
	if err != nil {
		return nil
	}
	first, _, _ := strings.Cut(strings.Replace(prefix, ":", "/", 1), "/")
	for _, path := range paths {
		var page api.Page[api.Entity]
		_ = broker.Do(ctx, http.MethodGet, path+"?top=1000&search="+url.QueryEscape(first), nil, &page)
		for _, e := range page.Items {
			if name := targetOf(&e).address(); bareName.MatchString(name) {
				if e.Kind == subscriptionKind && strings.HasPrefix(prefix, e.Topic+"::") {
					name = e.Topic + "::" + e.Name
				}
				names = append(names, name)
			}
		}
	}
	return names
}

// typedBroker is the one that the variables name, and the flags among the words typed so far.
func typedBroker(words []string) (*admin.Client, error) {
	var flags adminFlags
	parser := kong.Must(&flags, serveDefaults(), kong.NoDefaultHelp())
	var own []string
	for i, word := range words {
		name, _, hasValue := strings.Cut(word, "=")
		switch {
		case !slices.ContainsFunc(parser.Model.Flags, func(f *kong.Flag) bool { return "--"+f.Name == name }):
		case hasValue:
			own = append(own, word)
		default:
			own = append(own, words[i:min(i+2, len(words))]...)
		}
	}
	if _, err := parser.Parse(own); err != nil {
		return nil, err
	}
	return flags.client()
}
