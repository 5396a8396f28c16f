package users

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/crypto/bcrypt"
)

// Hash returns what the file keeps of a password.
func Hash(password string) (string, error) {
	if password == "" || len(password) > maxPassword || strings.ContainsFunc(password, unicode.IsControl) {
		return "", fmt.Errorf("a password is one line of 1 to %d bytes, without control characters", maxPassword)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	return string(hash), err
}

// NewKey makes a shared access key, in the form that Azure's have.
func NewKey() string {
	var key [32]byte
	rand.Read(key[:])
	return base64.StdEncoding.EncodeToString(key[:])
}

func checkHash(hash string) error {
	const size = 60
	if cost, err := bcrypt.Cost([]byte(hash)); err != nil || cost > maxCost || len(hash) != size {
		return fmt.Errorf(`a password must be a bcrypt hash with a cost of up to %d, and never the password itself: "jetbus user passwd" writes one`, maxCost)
	}
	return nil
}

func checkKey(key string) error {
	if len(key) < minKey {
		return fmt.Errorf(`a key must have %d characters or more: "jetbus user key" makes one`, minKey)
	}
	return nil
}

// isOtherForm finds what tools print around and within a subject, which would then match no certificate.
var isOtherForm = regexp.MustCompile(`^/|^(?i:subject)|^\w+ =|[^\\], |\\[89A-F][0-9A-F]`).MatchString

// CheckSubject says why no certificate has a subject.
func CheckSubject(subject string) error {
	if !strings.Contains(subject, "=") || isOtherForm(subject) {
		return errors.New(`a certificate is named by its whole subject, such as "CN=shop,O=Example", with no space after a comma: ` +
			`that is what "openssl x509 -noout -subject -nameopt RFC2253,-esc_msb" prints after "subject="`)
	}
	return nil
}
