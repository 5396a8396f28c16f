package codec

import (
	"encoding/hex"
	"strings"
)

// AppendUUIDText appends u as 8-4-4-4-12 hexadecimal digits.
func AppendUUIDText(buf []byte, u UUID) []byte {
	for _, group := range [...][]byte{u[:4], u[4:6], u[6:8], u[8:10]} {
		buf = append(hex.AppendEncode(buf, group), '-')
	}
	return hex.AppendEncode(buf, u[10:])
}

// ParseUUID reads 32 hexadecimal digits, wherever the hyphens are.
func ParseUUID(text string) (UUID, bool) {
	b, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	if err != nil || len(b) != len(UUID{}) {
		return UUID{}, false
	}
	return UUID(b), true
}
