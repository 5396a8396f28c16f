package broker

// Report is the part of an [Answer] that says what the broker is doing.
type Report struct{}
