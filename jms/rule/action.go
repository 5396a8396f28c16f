package rule

import (
	"fmt"
	"slices"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// nameProperty tells the receiver which rule's action made a copy.
const nameProperty = "RuleName"

// edit is the value that an action has given a property. Null removes it.
type edit struct {
	target property
	value  value
}

// result is what an action makes of its copy.
type result struct {
	changes      jms.Changes
	due, expires jms.Time
}

// act runs a rule's action, and leaves the evaluator with the message as it came.
func (e *evaluator) act(r *Rule) (result, error) {
	defer func(arrived Arrival) {
		clear(e.edits)
		e.Arrival, e.edits = arrived, e.edits[:0]
	}(e.Arrival)
	expires := e.Expires
	for i := range r.action {
		v, err := e.value(&r.action[i].value)
		if err == nil {
			err = e.set(r.action[i].target, v)
		}
		if err != nil {
			return result{}, err
		}
	}
	changes, err := e.changes(r.definition.Name, e.Expires != expires)
	return result{changes, e.Due, e.Expires}, err
}

// get reads a property as the statements so far have left it.
func (e *evaluator) get(p property) (v value, exists bool) {
	if ed := e.edited(p); ed != nil {
		return ed.value, ed.value.kind != nullKind
	}
	return e.read(p)
}

func (e *evaluator) edited(p property) *edit {
	for i := range e.edits {
		if e.edits[i].target.is(p) {
			return &e.edits[i]
		}
	}
	return nil
}

func (e *evaluator) set(p property, v value) (err error) {
	if s := p.system(); s != nil {
		if v, err = s.accept(v); err != nil {
			return err
		}
	} else {
		old, _ := e.get(p)
		if v, err = convert(v, old); err != nil {
			return fmt.Errorf("%v: %w", p, err)
		}
	}
	switch p {
	case systemProperty(timeToLive):
		e.setTimeToLive(v)
		return nil
	case systemProperty(scheduledTime):
		life := e.readSystem(timeToLive)
		e.Due = max(jms.Time(v.n), e.Enqueued)
		e.setTimeToLive(life)
	}
	if ed := e.edited(p); ed != nil {
		ed.value = v
	} else {
		e.edits = append(e.edits, edit{p, v})
	}
	return nil
}

func (e *evaluator) setTimeToLive(v value) {
	if e.Expires = e.start() + jms.Time(v.n); v.kind == nullKind || e.Expires >= maxDate {
		e.Expires = 0
	}
}

// changes encodes the edits.
func (e *evaluator) changes(ruleName string, expiryMoved bool) (jms.Changes, error) {
	var annotations, application codec.Map
	var fields []message.FieldChange
	size := 0
	for _, ed := range e.edits {
		// Many edits may share one large value, so it is counted before it is copied.
		if size += len(ed.value.text); size > message.MaxChanges {
			return nil, errTooManyChanges
		}
		switch s, v := ed.target.system(), ed.value.encodable(); {
		case s == nil:
			application = e.appendEdit(application, ed.target, v)
		case s.annotation != "":
			annotations = append(annotations, codec.Pair{Key: codec.Symbol(s.annotation), Value: v})
		case s.place == message.ContentTypePlace && v != nil:
			fields = append(fields, message.FieldChange{Place: s.place, Value: codec.Symbol(ed.value.text)})
		default:
			fields = append(fields, message.FieldChange{Place: s.place, Value: v})
		}
	}
	if expiryMoved && e.View.AbsoluteExpiry() != 0 {
		// A JMS client goes by this field, and would discard the copy at the old time.
		expiry := message.FieldChange{Place: message.AbsoluteExpiryPlace}
		if e.Expires != 0 {
			expiry.Value = codec.Timestamp(e.Expires)
		}
		fields = append(fields, expiry)
	}
	application = slices.DeleteFunc(application, func(p codec.Pair) bool { return p.Key == nameProperty })
	changes := message.NewChanges(annotations, append(application, codec.Pair{Key: nameProperty, Value: ruleName}), fields...)
	if len(changes) > message.MaxChanges {
		return nil, errTooManyChanges
	}
	return changes, nil
}

var errTooManyChanges = fmt.Errorf("its changes take more than the limit of %d bytes", message.MaxChanges)

// appendEdit keeps the sender's spelling of a name, and removes every spelling.
func (e *evaluator) appendEdit(application codec.Map, p property, v any) codec.Map {
	if v == nil {
		for _, s := range e.withKey(p) {
			if s.is(p) {
				application = append(application, codec.Pair{Key: string(s.name)})
			}
		}
		return application
	}
	if s := e.find(p); s != nil {
		p.name = string(s.name)
	}
	return append(application, codec.Pair{Key: p.name, Value: v})
}
