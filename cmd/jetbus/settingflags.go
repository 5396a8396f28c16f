package main

import (
	"github.com/alecthomas/kong"

	"jetbus"
	"jetbus/jms"
	"jetbus/jms/definition"
)

// settingFlags are the settings that the whole broker can have.
type settingFlags struct {
	LockDuration         setting       `env:"JETBUS_LOCK_DURATION" placeholder:"TIME" help:"How long a consumer may hold a message unsettled (default: until it closes)."`
	MaxDeliveries        setting       `env:"JETBUS_MAX_DELIVERIES" default:"${maxDeliveries}" placeholder:"N" help:"Dead-letter a message after this many failed deliveries (default ${default})."`
	DefaultTTL           setting       `env:"JETBUS_DEFAULT_TTL" name:"default-ttl" placeholder:"TIME" help:"The longest that a message waits for a consumer (default: for ever)."`
	DeadLetterExpired    switchSetting `env:"JETBUS_DEAD_LETTER_EXPIRED" help:"Dead-letter expired messages instead of discarding them."`
	ForwardDeadLettersTo setting       `env:"JETBUS_FORWARD_DEAD_LETTERS_TO" placeholder:"NAME" help:"Send dead letters on to this queue or topic (default: each queue keeps its own)."`
	RedeliveryDelay      setting       `env:"JETBUS_REDELIVERY_DELAY" placeholder:"TIME" help:"Hide a message for this long after its first failed delivery (default off)."`
	RedeliveryMultiplier setting       `env:"JETBUS_REDELIVERY_MULTIPLIER" default:"${redeliveryMultiplier}" placeholder:"N" help:"Multiply that delay after each further failure, by 1 to 100 (default ${default})."`
	MaxRedeliveryDelay   setting       `env:"JETBUS_MAX_REDELIVERY_DELAY" placeholder:"TIME" help:"The longest redelivery delay (default: 10 times the first)."`
	MaxSize              setting       `env:"JETBUS_MAX_SIZE" placeholder:"SIZE" help:"Make producers wait once a queue or subscription holds this much (default: no limit)."`
	DuplicateWindow      setting       `env:"JETBUS_DUPLICATE_WINDOW" default:"${duplicateWindow}" placeholder:"TIME" help:"How long an _AMQ_DUPL_ID is remembered (default ${default})."`
}

func (f *settingFlags) addTo(cfg *jetbus.Config) {
	values := map[string]any{}
	for _, flag := range []setting{
		f.LockDuration, f.MaxDeliveries, f.DefaultTTL, f.DeadLetterExpired.setting, f.ForwardDeadLettersTo,
		f.RedeliveryDelay, f.RedeliveryMultiplier, f.MaxRedeliveryDelay, f.MaxSize, f.DuplicateWindow,
	} {
		if flag.key != "" {
			values[flag.key] = flag.text
		}
	}
	s, _ := definition.Merge(jms.Settings{}, values) // each has passed by itself
	cfg.Settings = jetbus.SettingsOf(s)
}

// setting is a flag that is named as one of definition.Keys.
type setting struct{ key, text string }

func (s *setting) Decode(ctx *kong.DecodeContext) error {
	value, err := ctx.Scan.PopValue("a value")
	if err != nil {
		return err
	}
	return s.set(ctx.Value.Name, value.String())
}

func (s *setting) set(key, text string) error {
	*s = setting{key, text}
	return checkSetting(key, text)
}

type switchSetting struct{ setting }

// IsBool lets the flag stand without a value.
func (*switchSetting) IsBool() bool { return true }

func (s *switchSetting) Decode(ctx *kong.DecodeContext) error {
	if ctx.Scan.Peek().Type == kong.FlagValueToken {
		return s.setting.Decode(ctx)
	}
	return s.set(ctx.Value.Name, "on")
}
