package definition

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"jetbus/jms"
)

const (
	off = "off"

	maxRedeliveryMultiplier = 100
)

// field moves a value out of and into [jms.Settings].
type field struct {
	kind    string
	choices []string
	// get returns nil if it is unset.
	get   func(*jms.Settings) any
	set   func(*jms.Settings, string) error
	unset func(*jms.Settings)
	// check refuses a value that is out of range, however it was set.
	check func(*jms.Settings) error
}

// form is how the values of a type are written. problem is empty for a good one, and is not asked about zero.
type form[T comparable] struct {
	kind    string
	choices []string
	parse   func(string) (T, error)
	format  func(T) any
	problem func(T) string
}

func (f form[T]) of(at func(*jms.Settings) *T) field {
	var zero T
	return field{
		kind: f.kind, choices: f.choices,
		get: func(s *jms.Settings) any {
			if *at(s) == zero {
				return nil
			}
			return f.format(*at(s))
		},
		set:   func(s *jms.Settings, text string) (err error) { *at(s), err = f.parse(text); return err },
		unset: func(s *jms.Settings) { *at(s) = zero },
		check: func(s *jms.Settings) error {
			if *at(s) == zero || f.problem == nil || f.problem(*at(s)) == "" {
				return nil
			}
			return Errorf("", "%s", f.problem(*at(s)))
		},
	}
}

func saysOff(text string) bool {
	return slices.Contains([]string{off, "false", "no", "0"}, strings.ToLower(text))
}

// ParseSwitch reads true, on, yes or 1, or their opposites.
func ParseSwitch(text string) (bool, error) {
	on := slices.Contains([]string{"on", "true", "yes", "1"}, strings.ToLower(text))
	if !on && !saysOff(text) {
		return false, fmt.Errorf("%.100q is not true or false", text)
	}
	return on, nil
}

// amount is the form of a quantity from least up. With zero or off it holds none.
func amount[T ~int64](kind string, none, least T, parse func(string) (T, error), format func(T) string) form[T] {
	return form[T]{
		kind: kind,
		parse: func(text string) (n T, err error) {
			if !saysOff(text) {
				n, err = parse(text)
			}
			if n == 0 {
				n = none
			}
			return n, err
		},
		format: func(n T) any {
			if n < 0 {
				return off
			}
			return format(n)
		},
		problem: func(n T) string {
			return unless(n >= least || n == jms.Off, "must be at least "+format(least)+", or off")
		},
	}
}

func unless(good bool, problem string) string {
	if good {
		return ""
	}
	return problem
}

func duration(at func(*jms.Settings) *time.Duration, none time.Duration) field {
	return amount("duration", none, time.Millisecond, ParseDuration, FormatDuration).of(at)
}

func size(at func(*jms.Settings) *int64, none int64) field {
	return amount("size", none, 1, ParseSize, FormatSize).of(at)
}

// either is a switch whose field holds yes or no.
func either[T comparable](at func(*jms.Settings) *T, yes, no T) field {
	return form[T]{
		kind: "switch",
		parse: func(text string) (T, error) {
			on, err := ParseSwitch(text)
			if on {
				return yes, nil
			}
			return no, err
		},
		format: func(value T) any { return value == yes },
	}.of(at)
}

func flag(at func(*jms.Settings) *bool) field { return either(at, true, false) }

var maxDeliveries = form[uint16]{
	kind: "integer",
	parse: func(text string) (uint16, error) {
		n, err := strconv.ParseUint(text, 10, 16)
		if err != nil || n == 0 {
			return 0, fmt.Errorf("must be from 1 to %d, not %.100q", math.MaxUint16, text)
		}
		return uint16(n), nil
	},
	format: func(n uint16) any { return int(n) },
}.of(func(s *jms.Settings) *uint16 { return &s.MaxDeliveries })

var redeliveryMultiplier = form[float64]{
	kind: "number",
	parse: func(text string) (float64, error) {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || n == 0 {
			return 0, fmt.Errorf("must be from 1 to %d, such as 1.5, not %.100q", maxRedeliveryMultiplier, text)
		}
		return n, nil
	},
	format: func(n float64) any { return n },
	problem: func(n float64) string {
		return unless(n >= 1 && n <= maxRedeliveryMultiplier, fmt.Sprint("must be from 1 to ", maxRedeliveryMultiplier))
	},
}.of(func(s *jms.Settings) *float64 { return &s.RedeliveryMultiplier })

var statuses = []string{
	0: "active", jms.SendDisabled: "send-disabled", jms.ReceiveDisabled: "receive-disabled", jms.SendDisabled | jms.ReceiveDisabled: "disabled",
}

const notAStatus = "must be active, disabled, send-disabled or receive-disabled"

var status = form[jms.Status]{
	kind: "choice", choices: statuses,
	parse: func(text string) (jms.Status, error) {
		// Service Bus writes SendDisabled.
		i := slices.IndexFunc(statuses, func(s string) bool { return letters(s) == letters(text) })
		if i < 0 {
			return 0, fmt.Errorf(notAStatus+", not %.100q", text)
		}
		return jms.Status(i), nil
	},
	format:  func(s jms.Status) any { return statuses[int(s)%len(statuses)] },
	problem: func(s jms.Status) string { return unless(int(s) < len(statuses), notAStatus) },
}.of(func(s *jms.Settings) *jms.Status { return &s.Status })

// queuePrefix lets a target be named off.
const queuePrefix = "queue://"

// target is the name of a queue or topic. With off it holds none.
func target(at func(*jms.Settings) *string, none string) field {
	return form[string]{
		kind: "name",
		parse: func(text string) (string, error) {
			if text == "" || saysOff(text) {
				return none, nil
			}
			return TargetName(text), nil
		},
		format: func(name string) any {
			switch {
			case name == none:
				return off
			case saysOff(name):
				return queuePrefix + name
			}
			return name
		},
		problem: func(name string) string {
			if err := checkTarget(name); name != none && err != nil {
				return "must name a queue or topic: " + err.Error()
			}
			return ""
		},
	}.of(at)
}

// TargetName takes a prefix such as queue:// off something to forward to.
func TargetName(text string) string {
	if a, err := jms.ParseAddress(text, jms.Queue); err == nil && a == (jms.Address{Kind: jms.Queue, Name: a.Name}) {
		return a.Name
	}
	return text
}

func checkTarget(name string) error {
	if (jms.Address{Name: name}).Wildcard() {
		return errors.New("nothing can be forwarded to a name with a wildcard")
	}
	switch a, err := jms.ParseAddress(name, jms.Queue); {
	case err != nil:
		return err
	case a != jms.Address{Kind: a.Kind, Name: a.Name} || a.Temporary():
		return fmt.Errorf("%.100q is not the address of a regular one", name)
	case a.Name != name:
		// Only the name is kept, so the broker could not keep this promise.
		return fmt.Errorf("write %.100q with no prefix, which means the topic unless a queue has that name", a.Name)
	}
	return nil
}
