// Package javatls reads the ssl.* properties of Java's Kafka and schema registry clients, and the
// key stores that they name.
package javatls

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/internal/option"
)

const identification = "ssl.endpoint.identification.algorithm"

// StoreKeys are the properties that hold certificates or keys, or say where they are.
var StoreKeys = []string{
	"ssl.truststore.location", "ssl.truststore.certificates",
	"ssl.keystore.location", "ssl.keystore.key", "ssl.keystore.certificate.chain",
}

// Keys are all the properties that Read knows.
var Keys = slices.Concat(StoreKeys, []string{
	identification, "ssl.enabled.protocols", "ssl.cipher.suites", "ssl.key.password",
	"ssl.truststore.type", "ssl.truststore.password", "ssl.keystore.type", "ssl.keystore.password",
})

// Read returns the TLS settings. It records any fault in properties.
func Read(properties option.Set) *tls.Config {
	config := &tls.Config{
		RootCAs:      readTrustStore(properties),
		Certificates: readKeyStore(properties),
		CipherSuites: readCipherSuites(properties),
	}
	config.MinVersion, config.MaxVersion = readTLSVersions(properties)
	if strings.TrimSpace(properties.String(identification, "https")) == "" {
		// Go turns off both checks or neither, so the chain is checked here instead.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			verify := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: certPool(state.PeerCertificates[1:])}
			if _, err := state.PeerCertificates[0].Verify(verify); err != nil {
				return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
			}
			return nil
		}
	} else {
		properties.Choice(identification, "https", "https")
	}
	return config
}

func readTLSVersions(properties option.Set) (least, most uint16) {
	const key = "ssl.enabled.protocols"
	names := strings.Fields(strings.ReplaceAll(properties.String(key, "TLSv1.2,TLSv1.3"), ",", " "))
	least, most = tls.VersionTLS13, tls.VersionTLS12
	if slices.Contains(names, "TLSv1.2") {
		least = tls.VersionTLS12
	}
	if slices.Contains(names, "TLSv1.3") {
		most = tls.VersionTLS13
	}
	if least > most {
		properties.Fail(key, "must include TLSv1.2 or TLSv1.3")
	}
	return least, most
}

func readCipherSuites(properties option.Set) []uint16 {
	const key = "ssl.cipher.suites"
	names := strings.Fields(strings.ReplaceAll(properties.String(key, ""), ",", " "))
	var ids []uint16
	for _, suite := range tls.CipherSuites() {
		if slices.Contains(names, suite.Name) {
			ids = append(ids, suite.ID)
		}
	}
	if len(names) > 0 && len(ids) == 0 {
		properties.Fail(key, "names no cipher suite that is supported")
	}
	return ids
}

// readTrustStore returns the certificates to trust, or nil for the system's.
func readTrustStore(properties option.Set) *x509.CertPool {
	store, key := readStore(properties, "ssl.truststore.", "certificates")
	if store == nil {
		return nil
	}
	certificates, err := store.trusted()
	if err != nil {
		properties.Fail(key, "cannot be read as a trust store: %v", err)
	}
	return certPool(certificates)
}

// readKeyStore returns the client's own certificates.
func readKeyStore(properties option.Set) []tls.Certificate {
	store, key := readStore(properties, "ssl.keystore.", "key", "certificate.chain")
	if store == nil {
		return nil
	}
	identities, err := store.identities(properties.String("ssl.key.password", store.password))
	if err != nil {
		properties.Fail(key, "cannot be read as a key store: %v", err)
	}
	return identities
}

// readStore returns the store that is in a file or in the inline options, and the option to blame
// for its faults. It returns nil if there is none.
func readStore(properties option.Set, prefix string, inline ...string) (*store, string) {
	s := &store{
		isPEM:    properties.Choice(prefix+"type", "JKS", "JKS", "PKCS12", "PEM") == "PEM",
		password: properties.String(prefix+"password", ""),
	}
	for _, key := range inline {
		if text := properties.String(prefix+key, ""); text != "" {
			s.content, s.isPEM = append(append(s.content, text...), '\n'), true
		}
	}
	location := prefix + "location"
	path := properties.String(location, "")
	switch {
	case path == "" && s.content == nil:
		return nil, ""
	case path == "":
		return s, prefix + inline[0]
	case s.content != nil:
		properties.Fail(location, "cannot be set together with '%s'", properties.Key(prefix+inline[0]))
		return nil, ""
	case strings.Contains(path, "-----BEGIN"):
		properties.Fail(location, "must be a path; PEM text goes in '%s'", properties.Key(prefix+inline[0]))
		return nil, ""
	}
	var err error
	if s.content, err = os.ReadFile(path); err != nil {
		properties.Fail(location, "cannot be read: %v", err)
		return nil, ""
	}
	return s, location
}

func certPool(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}
