package jms

// Identity is who a connection acts as. Where there are users, the zero Identity has no rights.
type Identity struct {
	// User is empty for an anonymous client. Without a Proof it is only a name to show.
	User  string
	Proof Proof `json:",omitempty"`
	// Seal is a digest of the secret that the proof was held against. By the time
	// that the client connects, or on another node, the user may have another.
	Seal   string  `json:",omitempty"`
	Tokens []Token `json:",omitempty"`
	// Subject is that of a certificate which is no user's, for refusals to name.
	Subject string `json:",omitempty"`
	// Self marks the broker's own work, which has every right. No other node can claim it.
	Self bool `json:"-"`
}

// Checked reports whether the client has proved anything, as it can only where there are users.
func (id Identity) Checked() bool { return id.Proof != Unproven || len(id.Tokens) > 0 }

// Proof is how a client has shown that it is a user. The values are part of what nodes tell each other.
type Proof uint8

// The proofs.
const (
	Unproven Proof = iota
	// Anonymous is enough for the user that has no name.
	Anonymous
	Password
	PrimaryKey
	SecondaryKey
	Certificate

	// Proofs is how many there are.
	Proofs
)

// Token is a shared access signature that has been verified. It lends a user's
// rights for a part of one namespace, and for a time.
type Token struct {
	// User and Seal are as in an [Identity].
	User, Seal string
	Namespace  string
	// Scope is the path, in lower case, at or below which it counts. An empty one is the whole namespace.
	Scope   string
	Expires Time
}
