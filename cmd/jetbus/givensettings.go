package main

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"jetbus/bridge/web/api"
	"jetbus/jms"
	"jetbus/jms/definition"
)

// givenSettings gives the command that embeds it a flag for each setting of its kind of entity.
type givenSettings struct{ flags []*kong.Flag }

var placeholders = map[string]string{"duration": "TIME", "size": "SIZE", "integer": "N", "number": "N", "name": "NAME"}

// withSettingFlags adds those flags, which no struct could list without repeating [definition.Keys].
func withSettingFlags(parser *kong.Kong) error {
	for _, command := range parser.Model.Leaves(false) {
		if given, ok := command.Target.Addr().Interface().(interface{ addFlags(*kong.Node) }); ok {
			given.addFlags(command)
		}
	}
	return nil
}

func (g *givenSettings) addFlags(command *kong.Node) {
	group := &kong.Group{Key: "settings", Title: "Settings"}
	for _, key := range definition.Keys {
		if !slices.Contains(key.Places.Names(), command.Parent.Name) {
			continue
		}
		flag := &kong.Flag{Group: group, PlaceHolder: placeholders[key.Type] + strings.Join(key.Choices, "|"), Value: &kong.Value{
			Name: key.Name, Help: key.Help, Tag: &kong.Tag{}, Mapper: settingMapper{key}, Target: reflect.New(reflect.TypeFor[string]()).Elem(),
		}}
		flag.Flag = flag
		g.flags = append(g.flags, flag)
	}
	command.Flags = append(g.flags, command.Flags...)
}

// settings returns those that were given.
func (g *givenSettings) settings() api.Settings {
	given := api.Settings{}
	for _, flag := range g.flags {
		if flag.Set {
			given[flag.Name] = flag.Target.String()
		}
	}
	return given
}

// settingMapper keeps the text of a good value.
type settingMapper struct{ key definition.Key }

// IsBool lets a switch be written bare, or as --express=false.
func (m settingMapper) IsBool() bool { return m.key.Type == "switch" }

func (m settingMapper) Decode(ctx *kong.DecodeContext, target reflect.Value) error {
	text := "true"
	if !m.IsBool() || ctx.Scan.Peek().Type == kong.FlagValueToken {
		if err := ctx.Scan.PopValueInto(m.key.Type, &text); err != nil {
			return err
		}
	}
	if text == "" {
		return errors.New("it is empty; to inherit a setting again, use update's --unset")
	}
	target.SetString(text)
	return checkSetting(m.key.Name, text)
}

// checkSetting checks a flag's value as the broker will.
func checkSetting(key, text string) error {
	_, err := definition.Merge(jms.Settings{}, map[string]any{key: text})
	if mistake, ok := errors.AsType[*definition.Error](err); ok {
		return errors.New(mistake.Problem) // kong names the flag
	}
	return err
}
