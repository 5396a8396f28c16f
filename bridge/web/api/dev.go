package api

import "time"

// Advance asks a broker in development mode to move its clock.
type Advance struct {
	// By is a time such as "10m".
	By string `json:"by"`
}

// Advanced is what its clock then reads.
type Advanced struct {
	Now time.Time `json:"now"`
}
