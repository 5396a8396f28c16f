package api

import "time"

// Restored is what a backup has put in a namespace or, after a dry run, would.
type Restored struct {
	Namespace string `json:"namespace"`
	// Taken is the instant that the backup shows, and Version that of the jetbus that took it.
	Taken         time.Time `json:"taken"`
	Version       string    `json:"version"`
	Queues        int       `json:"queues"`
	Topics        int       `json:"topics"`
	Subscriptions int       `json:"subscriptions"`
	// Messages counts one for each queue and subscription that has it, dead letters too.
	Messages int `json:"messages"`
}
