package javatls

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

// A store is the content of a Java key store or trust store.
type store struct {
	content  []byte
	isPEM    bool
	password string
}

// isJKS tells JKS from PKCS12. Java reads either under both type names, and keytool writes PKCS12
// even to a file called .jks.
func (s *store) isJKS() bool { return bytes.HasPrefix(s.content, []byte{0xfe, 0xed, 0xfe, 0xed}) }

// trusted returns the certificates of a trust store.
func (s *store) trusted() (certificates []*x509.Certificate, err error) {
	switch {
	case s.isPEM:
		certificates, err = s.pemCertificates()
	case s.isJKS():
		certificates, err = s.jksCertificates()
	default:
		if certificates, err = pkcs12.DecodeTrustStore(s.content, s.password); err != nil {
			// One file may serve as both stores.
			_, certificates, err = s.pkcs12Key()
		}
	}
	if err == nil && len(certificates) == 0 {
		err = errors.New("it holds no certificate")
	}
	return certificates, err
}

// identities returns the private keys of a key store, each with its chain.
func (s *store) identities(keyPassword string) ([]tls.Certificate, error) {
	if s.isJKS() {
		return s.jksIdentities(keyPassword)
	}
	read := s.pkcs12Key
	if s.isPEM {
		read = func() (any, []*x509.Certificate, error) { return s.pemKey(keyPassword) }
	}
	key, chain, err := read()
	if err != nil {
		return nil, err
	}
	found, err := identity(key, chain)
	return []tls.Certificate{found}, err
}

// identity pairs a key with its certificates, and puts the key's own certificate first.
func identity(key any, chain []*x509.Certificate) (tls.Certificate, error) {
	signer, canSign := key.(crypto.Signer)
	leaf := slices.IndexFunc(chain, func(certificate *x509.Certificate) bool {
		public, ok := certificate.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return ok && canSign && public.Equal(signer.Public())
	})
	if leaf < 0 {
		return tls.Certificate{}, errors.New("it holds no certificate for its private key")
	}
	found := tls.Certificate{PrivateKey: key, Certificate: [][]byte{chain[leaf].Raw}}
	for _, certificate := range chain {
		if !slices.ContainsFunc(found.Certificate, func(raw []byte) bool { return bytes.Equal(raw, certificate.Raw) }) {
			found.Certificate = append(found.Certificate, certificate.Raw)
		}
	}
	return found, nil
}

func (s *store) pkcs12Key() (any, []*x509.Certificate, error) {
	if pemBlock.Match(s.content) {
		return nil, nil, errors.New("it is PEM; set its type to 'PEM'")
	}
	key, first, rest, err := pkcs12.DecodeChain(s.content, s.password)
	if err != nil {
		return nil, nil, err
	}
	return key, append([]*x509.Certificate{first}, rest...), nil
}

func (s *store) loadJKS() (keystore.KeyStore, error) {
	entries := keystore.New(keystore.WithOrderedAliases())
	if err := entries.Load(bytes.NewReader(s.content), []byte(s.password)); err != nil {
		return entries, fmt.Errorf("the password is wrong, or the file is damaged: %w", err)
	}
	return entries, nil
}

func (s *store) jksCertificates() ([]*x509.Certificate, error) {
	// The password only guards a digest that follows the entries. Without one, Java skips the check.
	entries, err := s.loadJKS()
	if err != nil && s.password != "" {
		return nil, err
	}
	var trusted []keystore.Certificate
	for _, alias := range entries.Aliases() {
		if entry, err := entries.GetTrustedCertificateEntry(alias); err == nil {
			trusted = append(trusted, entry.Certificate)
		} else if chain, _ := entries.GetPrivateKeyEntryCertificateChain(alias); len(chain) > 0 {
			trusted = append(trusted, chain[0])
		}
	}
	return parseJKSCertificates(trusted)
}

func (s *store) jksIdentities(keyPassword string) ([]tls.Certificate, error) {
	entries, err := s.loadJKS()
	if err != nil {
		return nil, err
	}
	var identities []tls.Certificate
	for _, alias := range entries.Aliases() {
		if !entries.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := entries.GetPrivateKeyEntry(alias, []byte(keyPassword))
		if err != nil {
			return nil, fmt.Errorf("ssl.key.password does not open the key '%s': %w", alias, err)
		}
		key, keyErr := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
		chain, chainErr := parseJKSCertificates(entry.CertificateChain)
		if err := errors.Join(keyErr, chainErr); err != nil {
			return nil, err
		}
		found, err := identity(key, chain)
		if err != nil {
			return nil, err
		}
		identities = append(identities, found)
	}
	if len(identities) == 0 {
		return nil, errors.New("it holds no private key")
	}
	return identities, nil
}

func parseJKSCertificates(certificates []keystore.Certificate) ([]*x509.Certificate, error) {
	var der []byte
	for _, certificate := range certificates {
		der = append(der, certificate.Content...)
	}
	return x509.ParseCertificates(der)
}

// pemBlock takes any white space between lines, as Kafka does and encoding/pem does not: PEM in an
// option is usually indented, or on one line.
var pemBlock = regexp.MustCompile(`-----BEGIN ([A-Z0-9 ]+)-----([A-Za-z0-9+/=\s]*)-----END `)

// pemContent returns the content of all the blocks that have a label.
func (s *store) pemContent(label string) ([]byte, error) {
	var der []byte
	for _, block := range pemBlock.FindAllStringSubmatch(string(s.content), -1) {
		if block[1] != label {
			continue
		}
		var err error
		if der, err = base64.StdEncoding.AppendDecode(der, []byte(strings.Join(strings.Fields(block[2]), ""))); err != nil {
			return nil, fmt.Errorf("a %s block is damaged: %w", label, err)
		}
	}
	return der, nil
}

func (s *store) pemCertificates() ([]*x509.Certificate, error) {
	der, err := s.pemContent("CERTIFICATE")
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificates(der)
}

func (s *store) pemKey(password string) (any, []*x509.Certificate, error) {
	chain, err := s.pemCertificates()
	if err != nil {
		return nil, nil, err
	}
	for label, parse := range map[string]func([]byte) (any, error){
		"PRIVATE KEY":     x509.ParsePKCS8PrivateKey,
		"RSA PRIVATE KEY": func(der []byte) (any, error) { return x509.ParsePKCS1PrivateKey(der) },
		"EC PRIVATE KEY":  func(der []byte) (any, error) { return x509.ParseECPrivateKey(der) },
		"ENCRYPTED PRIVATE KEY": func(der []byte) (any, error) {
			if password == "" {
				return nil, errors.New("its private key is encrypted, and ssl.key.password is not set")
			}
			return pkcs8.ParsePKCS8PrivateKey(der, []byte(password))
		},
	} {
		der, err := s.pemContent(label)
		if err != nil {
			return nil, nil, err
		}
		if len(der) > 0 {
			key, err := parse(der)
			return key, chain, err
		}
	}
	return nil, nil, errors.New("it holds no private key in PKCS #8 form")
}
