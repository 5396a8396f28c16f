package broker

// Plan is the part of an [Answer] that holds definitions, and the differences between them.
type Plan struct{}
