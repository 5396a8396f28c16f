package message

import "jetbus/jms"

// scanProperties checks the properties section and returns its absolute-expiry-time.
func (m *Message) scanProperties() (jms.Time, error) {
	r := m.open(properties)
	fields := r.List()
	fields.Raw()       // message-id
	fields.Binary()    // user-id
	fields.TextBytes() // to
	fields.TextBytes() // subject
	fields.TextBytes() // reply-to
	fields.Raw()       // correlation-id
	fields.TextBytes() // content-type
	fields.TextBytes() // content-encoding
	expiry := jms.Time(fields.Timestamp())
	fields.Timestamp() // creation-time
	fields.TextBytes() // group-id
	fields.Uint()      // group-sequence
	fields.TextBytes() // reply-to-group-id
	r.End(&fields)
	return expiry, r.Err()
}
