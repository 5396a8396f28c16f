package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"jetbus"
)

// settingFlags are flags of serve, and keys of each entity in its configuration
// file. Their types keep a zero that was written apart from one that was not.
type settingFlags struct {
	LockDuration         timeSetting   `env:"JETBUS_LOCK_DURATION" placeholder:"TIME" help:"How long a consumer may hold a message unsettled (default: until it closes)."`
	MaxDeliveries        countSetting  `env:"JETBUS_MAX_DELIVERIES" default:"${maxDeliveries}" placeholder:"N" help:"Dead-letter a message after this many failed deliveries (default ${default})."`
	DefaultTTL           timeSetting   `env:"JETBUS_DEFAULT_TTL" name:"default-ttl" placeholder:"TIME" help:"The longest that a message waits for a consumer (default: for ever)."`
	DeadLetterExpired    switchSetting `env:"JETBUS_DEAD_LETTER_EXPIRED" help:"Dead-letter expired messages instead of discarding them."`
	ForwardDeadLettersTo queueSetting  `env:"JETBUS_FORWARD_DEAD_LETTERS_TO" placeholder:"NAME" help:"Send dead letters on to this queue or topic (default: each queue keeps its own)."`
	RedeliveryDelay      timeSetting   `env:"JETBUS_REDELIVERY_DELAY" placeholder:"TIME" help:"Hide a message for this long after its first failed delivery (default off)."`
	RedeliveryMultiplier factorSetting `env:"JETBUS_REDELIVERY_MULTIPLIER" default:"${redeliveryMultiplier}" placeholder:"N" help:"Multiply that delay after each further failure, by 1 to 100 (default ${default})."`
	MaxRedeliveryDelay   timeSetting   `env:"JETBUS_MAX_REDELIVERY_DELAY" placeholder:"TIME" help:"The longest redelivery delay (default: 10 times the first)."`
	MaxSize              sizeSetting   `env:"JETBUS_MAX_SIZE" placeholder:"SIZE" help:"Make producers wait once a queue or subscription holds this much (default: no limit)."`
	DuplicateWindow      timeSetting   `env:"JETBUS_DUPLICATE_WINDOW" default:"${duplicateWindow}" placeholder:"TIME" help:"How long an _AMQ_DUPL_ID is remembered (default ${default})."`
}

func (f *settingFlags) settings() jetbus.Settings {
	return jetbus.Settings{
		LockDuration:         time.Duration(f.LockDuration),
		MaxDeliveries:        int(f.MaxDeliveries),
		DefaultTTL:           time.Duration(f.DefaultTTL),
		DeadLetterExpired:    jetbus.Switch(f.DeadLetterExpired),
		ForwardDeadLettersTo: string(f.ForwardDeadLettersTo),
		RedeliveryDelay:      time.Duration(f.RedeliveryDelay),
		RedeliveryMultiplier: float64(f.RedeliveryMultiplier),
		MaxRedeliveryDelay:   time.Duration(f.MaxRedeliveryDelay),
		MaxSize:              int64(f.MaxSize),
		DuplicateWindow:      time.Duration(f.DuplicateWindow),
	}
}

func saysOff(text string) bool {
	return slices.Contains([]string{"off", "false", "no", "0"}, strings.ToLower(text))
}

// setOrOff stores what parse makes of text, with Off for zero. Where a setting
// cannot be off, Config.Validate says so.
func setOrOff[T ~int | ~int64 | ~float64](target *T, text []byte, parse func(string) (T, error)) (err error) {
	if *target = 0; !saysOff(string(text)) {
		*target, err = parse(string(text))
	}
	if *target == 0 {
		*target = jetbus.Off
	}
	return err
}

type timeSetting time.Duration

func (s *timeSetting) UnmarshalText(text []byte) error {
	return setOrOff(s, text, func(text string) (timeSetting, error) {
		d, err := time.ParseDuration(text)
		if err != nil || d < 0 {
			return 0, fmt.Errorf("%q is not a time such as 500ms, 30s or 1h30m", text)
		}
		return timeSetting(d), nil
	})
}

type sizeSetting size

func (s *sizeSetting) UnmarshalText(text []byte) error {
	return setOrOff(s, text, func(string) (sizeSetting, error) {
		var n size
		err := n.UnmarshalText(text)
		return sizeSetting(n), err
	})
}

type countSetting count

func (s *countSetting) UnmarshalText(text []byte) error {
	return setOrOff(s, text, func(string) (countSetting, error) {
		var n count
		err := n.UnmarshalText(text)
		return countSetting(n), err
	})
}

type factorSetting float64

func (s *factorSetting) UnmarshalText(text []byte) error {
	return setOrOff(s, text, func(text string) (factorSetting, error) {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return 0, fmt.Errorf("%q is not a number such as 2 or 1.5", text)
		}
		return factorSetting(n), nil
	})
}

type queueSetting string

func (s *queueSetting) UnmarshalText(text []byte) error { //nolint:unparam // the interface requires the result
	if *s = queueSetting(text); *s == "" || saysOff(string(text)) {
		*s = jetbus.OwnDeadLetterQueue
	}
	return nil
}

type targetSetting string

func (s *targetSetting) UnmarshalText(text []byte) error { //nolint:unparam // the interface requires the result
	if *s = ""; !saysOff(string(text)) {
		*s = targetSetting(text)
	}
	return nil
}

type statusSetting jetbus.Status

func (s *statusSetting) UnmarshalText(text []byte) error {
	// Service Bus writes SendDisabled.
	status, ok := map[string]jetbus.Status{
		"active": 0, "senddisabled": jetbus.SendDisabled, "receivedisabled": jetbus.ReceiveDisabled,
		"disabled": jetbus.SendDisabled | jetbus.ReceiveDisabled,
	}[strings.ReplaceAll(strings.ToLower(string(text)), "-", "")]
	if !ok {
		return fmt.Errorf("%q is not active, disabled, send-disabled or receive-disabled", text)
	}
	*s = statusSetting(status)
	return nil
}

type switchSetting jetbus.Switch

func (s *switchSetting) on() bool { return jetbus.Switch(*s) == jetbus.On }

// IsBool lets the flag stand without a value.
func (*switchSetting) IsBool() bool { return true }

func (s *switchSetting) Decode(ctx *kong.DecodeContext) error {
	text := "on"
	if ctx.Scan.Peek().Type == kong.FlagValueToken {
		text = ctx.Scan.Pop().String()
	}
	switch {
	case saysOff(text):
		*s = jetbus.Off
	case slices.Contains([]string{"on", "true", "yes", "1"}, strings.ToLower(text)):
		*s = switchSetting(jetbus.On)
	default:
		return fmt.Errorf("%q is not true or false", text)
	}
	return nil
}

func (f *settingFlags) addTo(cfg *jetbus.Config) { cfg.Settings = f.settings() }
