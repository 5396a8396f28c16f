package entity

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"jetbus/jms"
	"jetbus/jms/definition/iso8601"
)

// Property is something that can be set on an entity, by its name in Service Bus.
type Property struct {
	Name string
	of   Kind
	// initial is Azure's default.
	initial string
	update  updating
	accessor
}

// updating is what an update does to a property.
type updating uint8

const (
	// replaced goes back to its default if left out, which is how SDKs clear a value.
	replaced updating = iota
	// kept stays if left out, since some SDK drops it between reading and writing.
	kept
	// fixed stays if left out, and cannot change.
	fixed
)

// accessor moves a property's text out of and into an entity.
type accessor struct {
	get func(*Entity) string
	set func(*Entity, string) error
	// means is get in one spelling, where get has several.
	means func(*Entity) string
}

func (a *accessor) meaning(e *Entity) string {
	if a.means != nil {
		return a.means(e)
	}
	return a.get(e)
}

const (
	kilobyte = 1 << 10
	megabyte = 1 << 20
	// noQuota is the MaxSizeInMegabytes of an entity without one: the most that every SDK can read.
	noQuota = math.MaxInt32

	sentTo       = Queue | Topic
	receivedFrom = Queue | Subscription
	all          = Queue | Topic | Subscription
)

var never = iso8601.FormatDuration(iso8601.Never)

var properties = []*Property{
	{"LockDuration", receivedFrom, iso8601.FormatDuration(jms.DefaultLockDuration), replaced,
		span(func(e *Entity) *time.Duration { return &e.settings.LockDuration }, jms.DefaultLockDuration)},
	{"MaxSizeInMegabytes", sentTo, "1024", replaced, accessor{get: getMaxSize, set: setMaxSize}},
	{"RequiresDuplicateDetection", sentTo, "false", fixed, flag(func(e *Entity) *bool { return &e.settings.DetectDuplicates }, true)},
	{"RequiresSession", receivedFrom, "false", fixed, flag(func(e *Entity) *bool { return &e.settings.RequiresSession }, true)},
	{"DefaultMessageTimeToLive", all, never, replaced, lifetime(func(e *Entity) *time.Duration { return &e.settings.TimeToLive }, jms.Off)},
	{"DeadLetteringOnMessageExpiration", receivedFrom, "false", replaced,
		either(func(e *Entity) *jms.ExpiryPolicy { return &e.settings.Expired }, jms.DeadLetterExpired, jms.DiscardExpired)},
	{"DeadLetteringOnFilterEvaluationExceptions", Subscription, "true", replaced, flag(func(e *Entity) *bool { return &e.settings.SkipFilterErrors }, false)},
	{"DuplicateDetectionHistoryTimeWindow", sentTo, "PT10M", kept,
		span(func(e *Entity) *time.Duration { return &e.settings.DuplicateWindow }, jms.DefaultDuplicateWindow)},
	{"MaxDeliveryCount", receivedFrom, "10", replaced, accessor{get: getMaxDeliveries, set: setMaxDeliveries}},
	{"EnableBatchedOperations", all, "true", replaced, flag(func(e *Entity) *bool { return &e.notes.Unbatched }, false)},
	{"FilteringMessagesBeforePublishing", Topic, "false", replaced, unsupported},
	{"Status", all, "Active", kept, accessor{get: getStatus, set: setStatus}},
	{"ForwardTo", receivedFrom, "", replaced,
		forward(func(e *Entity) (name, given *string) { return &e.settings.ForwardTo, &e.notes.ForwardTo }, "")},
	{"ForwardDeadLetteredMessagesTo", receivedFrom, "", replaced,
		forward(func(e *Entity) (name, given *string) {
			return &e.settings.ForwardDeadLettersTo, &e.notes.ForwardDeadLettersTo
		}, jms.OwnDeadLetterQueue)},
	{"UserMetadata", all, "", replaced, accessor{
		get: func(e *Entity) string { return e.notes.UserMetadata },
		set: func(e *Entity, text string) error { e.notes.UserMetadata = text; return nil },
	}},
	{"SupportOrdering", sentTo, "true", kept, flag(func(e *Entity) *bool { return &e.notes.Unordered }, false)},
	{"AutoDeleteOnIdle", all, never, replaced, lifetime(func(e *Entity) *time.Duration { return &e.settings.AutoDeleteOnIdle }, 0)},
	{"EnablePartitioning", sentTo, "false", fixed, flag(func(e *Entity) *bool { return &e.notes.Partitioned }, true)},
	{"EnableExpress", sentTo, "false", kept, flag(func(e *Entity) *bool { return &e.settings.Express }, true)},
	{"MaxMessageSizeInKilobytes", sentTo, "", kept, accessor{get: getMaxMessageSize, set: setMaxMessageSize}},
}

// Properties lists those of a kind of entity.
func Properties(kind Kind) iter.Seq[*Property] {
	return func(yield func(*Property) bool) {
		for _, p := range properties {
			if p.of&kind != 0 && !yield(p) {
				return
			}
		}
	}
}

// either is a Boolean property whose field holds yes or no.
func either[T comparable](field func(*Entity) *T, yes, no T) accessor {
	return accessor{
		get: func(e *Entity) string { return strconv.FormatBool(*field(e) == yes) },
		set: func(e *Entity, text string) error {
			on, err := ParseBool(text)
			if *field(e) = no; on {
				*field(e) = yes
			}
			return err
		},
	}
}

func flag(field func(*Entity) *bool, yes bool) accessor { return either(field, yes, !yes) }

var unsupported = accessor{
	get: func(*Entity) string { return "false" },
	set: func(_ *Entity, text string) error {
		on, err := ParseBool(text)
		if on {
			return errors.New("is not supported; leave it false")
		}
		return err
	},
}

// ParseBool reads a Boolean as XML and .NET write it.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "1":
		return true, nil
	case "false", "0":
		return false, nil
	}
	return false, fmt.Errorf("must be true or false, not %.100q", text)
}

// span is a duration that must end. Without a value it reads as unset.
func span(field func(*Entity) *time.Duration, unset time.Duration) accessor {
	return accessor{
		get: func(e *Entity) string { return iso8601.FormatDuration(cmp.Or(max(*field(e), 0), unset)) },
		set: func(e *Entity, text string) (err error) {
			if *field(e), err = parsePositive(text); *field(e) == iso8601.Never {
				return fmt.Errorf("must be less than 292 years, not %.100s", text)
			}
			return err
		},
	}
}

// lifetime is a duration that may never end, for which the field holds endless.
func lifetime(field func(*Entity) *time.Duration, endless time.Duration) accessor {
	return accessor{
		get: span(field, iso8601.Never).get,
		set: func(e *Entity, text string) (err error) {
			if *field(e), err = parsePositive(text); *field(e) == iso8601.Never {
				*field(e) = endless
			}
			return err
		},
	}
}

func parsePositive(text string) (time.Duration, error) {
	d, err := iso8601.ParseDuration(strings.TrimSpace(text))
	if err == nil && d < time.Millisecond {
		return 0, fmt.Errorf("must be at least a millisecond, not %.100s", text)
	}
	return d, err
}

func parseCount(text string, most int64) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("must be a whole number from 1 to %d, not %.100q", most, text)
	}
	return n, nil
}

// formatSize rounds up, since a size of zero could not be sent back.
func formatSize(bytes, unit int64) string {
	return strconv.FormatInt(min((bytes-1)/unit+1, math.MaxInt32), 10)
}

func getMaxSize(e *Entity) string {
	return formatSize(cmp.Or(max(e.settings.MaxSize, 0), noQuota*megabyte), megabyte)
}

func setMaxSize(e *Entity, text string) error {
	n, err := parseCount(text, noQuota)
	if e.settings.MaxSize = n * megabyte; n == noQuota {
		e.settings.MaxSize = jms.Off
	}
	return err
}

func getMaxMessageSize(e *Entity) string {
	if e.settings.MaxMessageSize <= 0 {
		return ""
	}
	return formatSize(e.settings.MaxMessageSize, kilobyte)
}

func setMaxMessageSize(e *Entity, text string) error {
	if text == "" {
		e.settings.MaxMessageSize = 0
		return nil
	}
	n, err := parseCount(text, math.MaxInt32)
	e.settings.MaxMessageSize = n * kilobyte
	return err
}

func getMaxDeliveries(e *Entity) string {
	return strconv.Itoa(int(cmp.Or(e.settings.MaxDeliveries, jms.DefaultMaxDeliveries)))
}

// setMaxDeliveries takes all that Azure does, since applications that retry by themselves ask for the most.
func setMaxDeliveries(e *Entity, text string) error {
	n, err := parseCount(text, math.MaxInt32)
	e.settings.MaxDeliveries = uint16(min(n, math.MaxUint16))
	return err
}

var statuses = []string{
	0:                                      "Active",
	jms.SendDisabled:                       "SendDisabled",
	jms.ReceiveDisabled:                    "ReceiveDisabled",
	jms.SendDisabled | jms.ReceiveDisabled: "Disabled",
}

func getStatus(e *Entity) string { return statuses[e.settings.Status] }

func setStatus(e *Entity, text string) error {
	i := slices.IndexFunc(statuses, func(s string) bool { return strings.EqualFold(s, strings.TrimSpace(text)) })
	if i < 0 {
		return fmt.Errorf("must be one of %s, not %.100q", strings.Join(statuses, ", "), text)
	}
	e.settings.Status = jms.Status(i)
	return nil
}

// forward is a target, which the broker knows by name and clients read as they gave it.
// Without a target the name is none.
func forward(fields func(*Entity) (name, given *string), none string) accessor {
	target := func(e *Entity) string {
		if name, _ := fields(e); *name != none {
			return *name
		}
		return ""
	}
	return accessor{
		means: target,
		get: func(e *Entity) string {
			if _, given := fields(e); *given != "" && strings.EqualFold(targetName(*given), target(e)) {
				return *given
			}
			return target(e)
		},
		set: func(e *Entity, text string) error {
			name, given := fields(e)
			text = strings.TrimSpace(text)
			*name, *given = cmp.Or(targetName(text), none), ""
			if text != "" && *name == none {
				return fmt.Errorf("%.100q names no queue or topic", text)
			}
			if text != *name {
				*given = text
			}
			return nil
		},
	}
}

// targetName returns the entity of a name or a URL. The last scheme counts,
// since Java puts its own URL before one that starts with sb://.
func targetName(text string) string {
	if i := strings.LastIndex(text, "://"); i >= 0 {
		_, text, _ = strings.Cut(text[i+len("://"):], "/")
		if unescaped, err := url.PathUnescape(text); err == nil { // JavaScript and Python do not escape
			text = unescaped
		}
	}
	return strings.Trim(text, "/")
}
