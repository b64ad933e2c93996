package tlsconfig

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
)

func parseProtocols(text string) (oldest, newest uint16, err error) {
	var versions []uint16
	for name := range strings.FieldsSeq(cmp.Or(strings.TrimSpace(text), "TLSv1.2 TLSv1.3")) {
		at := slices.Index([]string{"tlsv1", "tlsv1.1", "tlsv1.2", "tlsv1.3"}, strings.ToLower(name))
		if at < 0 {
			return 0, 0, fmt.Errorf("%q is none of TLSv1, TLSv1.1, TLSv1.2 and TLSv1.3", name)
		}
		versions = append(versions, tls.VersionTLS10+uint16(at))
	}
	slices.Sort(versions)
	versions = slices.Compact(versions)
	oldest, newest = versions[0], versions[len(versions)-1]
	if int(newest-oldest) >= len(versions) {
		return 0, 0, errors.New("the versions must have no gap between them")
	}
	return oldest, newest, nil
}

// A cipher is one that crypto/tls holds secure, with its name and its classes in OpenSSL.
type cipher struct {
	id    uint16
	names string
}

var ciphers = [...]cipher{
	{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, "ECDHE-ECDSA-AES128-GCM-SHA256 ECDSA aECDSA AES AES128 AESGCM TLSv1.2"},
	{tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, "ECDHE-ECDSA-AES256-GCM-SHA384 ECDSA aECDSA AES AES256 AESGCM TLSv1.2"},
	{tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, "ECDHE-ECDSA-CHACHA20-POLY1305 ECDSA aECDSA CHACHA20 TLSv1.2"},
	{tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, "ECDHE-ECDSA-AES128-SHA ECDSA aECDSA AES AES128 SHA SHA1"},
	{tls.TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA, "ECDHE-ECDSA-AES256-SHA ECDSA aECDSA AES AES256 SHA SHA1"},
	{tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, "ECDHE-RSA-AES128-GCM-SHA256 aRSA AES AES128 AESGCM TLSv1.2"},
	{tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, "ECDHE-RSA-AES256-GCM-SHA384 aRSA AES AES256 AESGCM TLSv1.2"},
	{tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256, "ECDHE-RSA-CHACHA20-POLY1305 aRSA CHACHA20 TLSv1.2"},
	{tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA, "ECDHE-RSA-AES128-SHA aRSA AES AES128 SHA SHA1"},
	{tls.TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA, "ECDHE-RSA-AES256-SHA aRSA AES AES256 SHA SHA1"},
}

const (
	classesOfAll  = "DEFAULT ALL HIGH ECDHE EECDH kECDHE kEECDH ECDH"
	classesOfNone = "MEDIUM LOW EXP EXPORT NULL aNULL eNULL ADH AECDH DH DHE EDH kDHE kEDH RSA kRSA DSS aDSS " +
		"PSK SRP DES 3DES RC2 RC4 IDEA SEED CAMELLIA ARIA AESCCM MD5 SHA256 SHA384"
)

func listHas(list, name string) bool { return slices.Contains(strings.Fields(list), name) }

// ciphersOf returns those that are in every class of a term such as "ECDHE+AESGCM".
func ciphersOf(term string) ([]uint16, error) {
	left := slices.Clone(ciphers[:])
	for class := range strings.SplitSeq(term, "+") {
		isIn := func(c cipher) bool { return listHas(classesOfAll, class) || listHas(c.names, class) }
		// The usual lists name single ciphers that crypto/tls lacks, such as DHE's, among those that it has.
		if !slices.ContainsFunc(ciphers[:], isIn) && !listHas(classesOfNone, class) && !strings.Contains(class, "-") {
			return nil, fmt.Errorf("%q is not a class of ciphers that Sorrel knows", class)
		}
		left = slices.DeleteFunc(left, func(c cipher) bool { return !isIn(c) })
	}
	var ids []uint16
	for _, c := range left {
		ids = append(ids, c.id)
	}
	return ids, nil
}

// parseCiphers reads a list in the notation of openssl-ciphers(1). Its order means nothing to crypto/tls.
func parseCiphers(text string) ([]uint16, error) {
	chosen, banned := map[uint16]bool{}, map[uint16]bool{}
	for term := range strings.FieldsFuncSeq(cmp.Or(text, "DEFAULT"), func(r rune) bool { return strings.ContainsRune(":, ", r) }) {
		if term == "@STRENGTH" || term[0] == '+' { // these only reorder
			continue
		}
		name := strings.TrimLeft(term, "!-")
		ids, err := ciphersOf(name)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			chosen[id], banned[id] = name == term, banned[id] || term[0] == '!'
		}
	}
	var ids []uint16
	for _, c := range ciphers {
		if chosen[c.id] && !banned[c.id] {
			ids = append(ids, c.id)
		}
	}
	if len(ids) == 0 {
		return nil, errors.New("it leaves no cipher that Sorrel supports")
	}
	return ids, nil
}

// checkCipherSuites refuses to rule out a suite of TLS 1.3, since crypto/tls would offer it anyway.
func checkCipherSuites(text string) error {
	for _, id := range []uint16{tls.TLS_AES_128_GCM_SHA256, tls.TLS_AES_256_GCM_SHA384, tls.TLS_CHACHA20_POLY1305_SHA256} {
		if name := tls.CipherSuiteName(id); text != "" && !slices.Contains(strings.Split(text, ":"), name) {
			return fmt.Errorf("%s cannot be turned off in Sorrel", name)
		}
	}
	return nil
}
