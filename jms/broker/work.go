package broker

// Work is the part of an [Answer] that says what an operator's request did to messages.
type Work struct{}
