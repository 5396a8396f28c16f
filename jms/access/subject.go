package access

import (
	"cmp"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"
)

// attributeNames are OpenSSL's, by object identifier. Package pkix lacks some, and spells others its own way.
var attributeNames = map[string]string{
	"2.5.4.3": "CN", "2.5.4.4": "SN", "2.5.4.5": "serialNumber", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.9": "street",
	"2.5.4.10": "O", "2.5.4.11": "OU", "2.5.4.12": "title", "2.5.4.17": "postalCode", "2.5.4.42": "GN",
	"0.9.2342.19200300.100.1.1": "UID", "0.9.2342.19200300.100.1.25": "DC", "1.2.840.113549.1.9.1": "emailAddress",
}

// Subject returns that of a client's verified certificate as RFC 2253 writes it, or nothing if there is none.
// It does not ask [pkix.Name], which sorts the attributes and keeps only one common name, so that two subjects could read the same.
func Subject(verified [][]*x509.Certificate) string {
	if len(verified) == 0 {
		return ""
	}
	var all pkix.RDNSequence
	if _, err := asn1.Unmarshal(verified[0][0].RawSubject, &all); err != nil {
		return ""
	}
	var names []string
	for _, set := range slices.Backward(all) {
		var attributes []string
		for _, a := range slices.Backward(set) {
			id, escaped := a.Type.String(), pkix.Name{CommonName: fmt.Sprint(a.Value)}.String()
			attributes = append(attributes, cmp.Or(attributeNames[id], id)+"="+strings.TrimPrefix(escaped, "CN="))
		}
		names = append(names, strings.Join(attributes, "+"))
	}
	return strings.Join(names, ",")
}
