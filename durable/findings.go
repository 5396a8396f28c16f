package durable

import "time"

// Findings are what [Verify] makes of a journal.
type Findings struct {
	// Records are those that the journal has, or should have.
	Records Range `json:"records"`
	// Entities and Messages count what a start on it has or, if it is damaged, on its salvage.
	Entities int      `json:"entities"`
	Messages int      `json:"messages"`
	Damage   []Damage `json:"damage,omitempty"`
	Losses   []Loss   `json:"losses,omitempty"`
}

// Damage is a run of records that cannot be used.
type Damage struct {
	Records Range  `json:"records"`
	Cause   string `json:"cause"`
	// They were stored between these times, as far as those are known.
	After  time.Time `json:"after,omitzero"`
	Before time.Time `json:"before,omitzero"`
	// Held is what a start needs of them. It is empty if they are garbage.
	Held []Content `json:"held,omitempty"`
}

// Content is a kind of thing that records hold.
type Content string

// What records hold, beside pages. A page is named for its table.
const (
	// Operations are what a start replays. Whatever they did is undone.
	Operations Content = "operations"
	Manifest   Content = "the checkpoint's manifest"
	Bodies     Content = "bodies"
)

func (t table) content() Content {
	names := [...]Content{"entities", "entries", "the bodies' locations", "duplicate ids", "sessions", "rules", "bookmarks", "an unknown table"}
	return "a page of " + names[min(int(t), len(names)-1)]
}

// Loss is what damage does to one entity or dead-letter queue. Messages go by their sequence numbers.
type Loss struct {
	// Entity is its address in the salvage, and Kind is queue, topic or subscription.
	Entity string `json:"entity"`
	Kind   string `json:"kind"`
	// Missing are the messages whose bodies are lost.
	Missing Ranges `json:"missing,omitempty"`
	// MayBeMissing are numbers of which nothing is left. They may have been consumed, or never used.
	MayBeMissing Ranges `json:"mayBeMissing,omitempty"`
	// MayComeBack are messages that are kept, although what is lost may have settled them.
	MayComeBack Ranges `json:"mayComeBack,omitempty"`
	// Notes say what else has become of it.
	Notes []string `json:"notes,omitempty"`
}
