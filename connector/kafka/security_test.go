package kafka

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/frazil-dev/frazil/internal/diag"
)

// A credential is a key and its certificate.
type credential struct {
	key  *ecdsa.PrivateKey
	cert *x509.Certificate
}

// issue returns a certificate for an address, or an authority if there is no issuer.
func issue(issuer *credential, ip string) *credential {
	c := &credential{key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), cert: &x509.Certificate{
		Subject: pkix.Name{CommonName: "test " + ip}, NotAfter: time.Now().Add(time.Hour), BasicConstraintsValid: true,
	}}
	if issuer == nil {
		issuer, c.cert.IsCA = c, true
	} else {
		c.cert.IPAddresses = []net.IP{net.ParseIP(ip)}
	}
	c.cert = must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, c.cert, issuer.cert, c.key.Public(), issuer.key))))
	return c
}

func (c *credential) serve(clients *credential) kfake.Opt {
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{c.cert.Raw}, PrivateKey: c.key}}}
	if clients != nil {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		config.ClientCAs.AddCert(clients.cert)
	}
	return kfake.TLS(config)
}

func pemText(label string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
}

func (c *credential) pem() string { return pemText("CERTIFICATE", c.cert.Raw) }

// connect opens the fixture's table with properties, given as keys and values in turn.
func (f *fixture) connect(properties ...string) error {
	f.Helper()
	options := settings{}
	for i := 0; i < len(properties); i += 2 {
		options["properties."+properties[i]] = properties[i+1]
	}
	_, err := f.tryOpen(options, nil)
	if err != nil && strings.Contains(diag.Render(err), "hush") || f.log.count("hush") > 0 {
		f.Fatalf("a secret was shown: %v", err)
	}
	return err
}

// giveUpSoon shortens the failures in which the broker only hangs up, as those are retried.
func (f *fixture) giveUpSoon() *fixture {
	f.defaults["properties.default.api.timeout.ms"] = "200"
	return f
}

func TestSASL(t *testing.T) {
	t.Parallel()
	const (
		password = `hush "a" \b;'c'`
		module   = "org.apache.flink.kafka.shaded.org.apache.kafka.common.security.scram.ScramLoginModule required\n"
	)
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, 1, kfake.EnableSASL(), kfake.Superuser(mechanism, "me", password))
			login := func(options string) error {
				return f.connect("security.protocol", "sasl_plaintext", "sasl.mechanism", mechanism, "sasl.jaas.config", module+options)
			}
			check(t, login(`username=me password="hush \"a\" \\b;'c'";`))
			f.giveUpSoon()
			wantError(t, login(`username="me" password="hush";`), "over SASL_PLAINTEXT")
			wantError(t, login(`username="me" password="hush;`), "unclosed quote")
			wantError(t, f.connect(), "security.protocol")
		})
	}
}

func TestParseJAAS(t *testing.T) {
	for text, password := range map[string]string{
		`PlainLoginModule required username="u" password="p";`:                                 "p",
		"\r\n a.b.ScramLoginModule  REQUIRED\r\n\tusername = 'u'\r\n\tpassword = 'p\"=' ;\r\n": `p"=`,
		`PlainLoginModule required /* c */ username=u password="//\101\t\q" // end`:            "//A\tq",
		`PlainLoginModule required password="" username="u";`:                                  "",
		`PlainLoginModule username="u" password="p";`:                                          "",
		`PlainLoginModule required username="u" password="p"; PlainLoginModule required;`:      "",
		`com.sun.security.auth.module.Krb5LoginModule required username="u" password="p";`:     "",
	} {
		login, err := parseJAAS(text)
		if (err != nil) != (password == "") || err == nil && !maps.Equal(login, settings{"username": "u", "password": password}) {
			t.Errorf("%q gave %q, %v", text, login, err)
		}
	}
}

func FuzzParseJAAS(f *testing.F) {
	f.Add(`a.PlainLoginModule required /* c */ username='u' password="\101\"";`)
	f.Fuzz(func(t *testing.T, text string) {
		if login, err := parseJAAS(text); err == nil && login["password"] == "" {
			t.Fatal("no password, and no error")
		}
	})
}

func TestStores(t *testing.T) {
	t.Parallel()
	authority := issue(nil, "")
	client := issue(authority, "127.0.0.1")
	f := newFixture(t, 1, kfake.NumBrokers(1), issue(authority, "127.0.0.1").serve(authority))
	f.defaults["properties.security.protocol"] = "SSL"
	file := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "store")
		check(t, os.WriteFile(path, content, 0o600))
		return path
	}
	keyDER := must(x509.MarshalPKCS8PrivateKey(client.key))
	keyPEM := pemText("PRIVATE KEY", keyDER)
	lockedPEM := pemText("ENCRYPTED PRIVATE KEY", must(pkcs8.MarshalPrivateKey(client.key, []byte("hush key"), nil)))
	entries := keystore.New()
	check(t, entries.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X.509", Content: authority.cert.Raw}}))
	check(t, entries.SetPrivateKeyEntry("me", keystore.PrivateKeyEntry{
		PrivateKey: keyDER, CertificateChain: []keystore.Certificate{{Type: "X.509", Content: client.cert.Raw}},
	}, []byte("hush key")))
	var jksBytes bytes.Buffer
	check(t, entries.Store(&jksBytes, []byte("hush store")))
	jks := file(jksBytes.Bytes())
	p12 := file(must(pkcs12.Modern.Encode(client.key, client.cert, []*x509.Certificate{authority.cert}, "hush store")))
	trustP12 := file(must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{authority.cert}, "hush store")))

	const trust, key = "ssl.truststore.", "ssl.keystore."
	goodTrust := []string{trust + "type", "PEM", trust + "certificates", strings.ReplaceAll(authority.pem(), "\n", " ")}
	goodKey := []string{key + "type", "PEM", key + "key", strings.ReplaceAll(keyPEM, "\n", "\r\n   "), key + "certificate.chain", client.pem()}
	for _, properties := range [][]string{
		{trust + "location", jks},
		{trust + "location", jks, trust + "password", "hush store"},
		{trust + "location", trustP12, trust + "password", "hush store"},
		{trust + "location", p12, trust + "password", "hush store", trust + "type", "PKCS12"},
		{trust + "location", file([]byte("\uFEFF" + issue(nil, "").pem() + authority.pem())), trust + "type", "pem"},
	} {
		check(t, f.connect(append(properties, goodKey...)...))
	}
	for _, properties := range [][]string{
		{key + "location", jks, key + "password", "hush store", "ssl.key.password", "hush key"},
		{key + "location", p12, key + "password", "hush store"},
		{key + "location", file([]byte(authority.pem() + lockedPEM + client.pem())), key + "type", "PEM", "ssl.key.password", "hush key"},
	} {
		check(t, f.connect(append(properties, goodTrust...)...))
	}
	f.giveUpSoon()
	for want, properties := range map[string][]string{
		"password is wrong":       {trust + "location", jks, trust + "password", "hush"},
		"password incorrect":      {trust + "location", trustP12, trust + "password", "hush"},
		"set its type to 'PEM'":   {trust + "location", file([]byte(authority.pem()))},
		"no such file":            {trust + "location", jks + ".missing"},
		"holds no certificate":    {trust + "certificates", "hush"},
		"does not open the key":   {key + "location", jks, key + "password", "hush store"},
		"ssl.key.password is not": {key + "key", lockedPEM, key + "certificate.chain", client.pem()},
		"for its private key":     {key + "key", keyPEM, key + "certificate.chain", authority.pem()},
		"must be a path":          {key + "location", keyPEM + "hush"},
		"over SSL":                goodTrust,
	} {
		wantError(t, f.connect(properties...), want)
	}
}

func TestServerIsVerified(t *testing.T) {
	t.Parallel()
	const protocol, trust, identification = "security.protocol", "ssl.truststore.certificates", "ssl.endpoint.identification.algorithm"
	authority, stranger := issue(nil, ""), issue(nil, "")
	f := newFixture(t, 1, kfake.NumBrokers(1), issue(authority, "127.0.0.2").serve(nil))
	wantError(t, f.connect(protocol, "SSL", trust, authority.pem()), "not 127.0.0.1")
	check(t, f.connect(protocol, "SSL", trust, authority.pem(), identification, ""))
	wantError(t, f.connect(protocol, "SSL", trust, stranger.pem(), identification, ""), "unknown authority")
	wantError(t, f.connect(protocol, "SSL", identification, ""), "x509")
	wantError(t, f.giveUpSoon().connect(), "security.protocol")
	wantError(t, newFixture(t, 1).giveUpSoon().connect(protocol, "SSL"), "security.protocol")
}
