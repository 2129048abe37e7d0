package registrytest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

const service = "registrytest"

// identity is a private CA and one certificate from it, which serves TLS and signs tokens.
type identity struct {
	roots                         *x509.CertPool
	key                           *ecdsa.PrivateKey
	certificate                   tls.Certificate
	caPEM, certificatePEM, keyPEM string
}

func newIdentity(t testing.TB) *identity {
	t.Helper()
	encode := func(kind string, der []byte, err error) string {
		check(t, err)
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	caKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	id := &identity{roots: x509.NewCertPool()}
	id.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)

	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: "registrytest CA " + rand.Text()}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: service}, NotBefore: from, NotAfter: until,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, KeyUsage: x509.KeyUsageDigitalSignature,
	}
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey)
	id.caPEM = encode("CERTIFICATE", der, err)
	der, err = x509.CreateCertificate(rand.Reader, leaf, ca, id.key.Public(), caKey)
	id.certificatePEM = encode("CERTIFICATE", der, err)
	der, err = x509.MarshalECPrivateKey(id.key)
	id.keyPEM = encode("EC PRIVATE KEY", der, err)

	id.roots.AppendCertsFromPEM([]byte(id.caPEM))
	id.certificate, err = tls.X509KeyPair([]byte(id.certificatePEM), []byte(id.keyPEM))
	check(t, err)
	return id
}

// grantToken is a token service as distribution's specification describes it.
// It grants what the caller may have, and leaves refusing the rest to the registry.
func (id *identity) grantToken(w http.ResponseWriter, r *http.Request) {
	known, wrong := identify(r)
	if wrong {
		Refuse(w, http.StatusUnauthorized, "UNAUTHORIZED", "incorrect username or password")
		return
	}
	now := time.Now().Unix()
	token, err := id.sign(map[string]any{"iss": service, "aud": service, "nbf": now, "exp": now + 3600, "access": allowedScopes(r, known)})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]string{"access_token": token})
}

// identify says whether a request for a token has the account's credentials, or wrong ones.
func identify(r *http.Request) (known, wrong bool) {
	user, password, _ := r.BasicAuth()
	refresh := r.PostFormValue("refresh_token")
	known = user == User && password == Password || refresh == RefreshToken
	return known, !known && user+password+refresh != ""
}

type scope struct {
	Type    string   `json:"type"`
	Name    string   `json:"name"`
	Actions []string `json:"actions"`
}

// askedScopes is for a request that identify has parsed.
func askedScopes(r *http.Request) (scopes []scope) {
	for text := range strings.FieldsSeq(strings.Join(r.Form["scope"], " ")) {
		kind, rest, _ := strings.Cut(text, ":")
		name, actions, _ := strings.Cut(rest, ":")
		scopes = append(scopes, scope{Type: kind, Name: name, Actions: strings.Split(actions, ",")})
	}
	return scopes
}

func allowedScopes(r *http.Request, known bool) []scope {
	allowed := []scope{}
	for _, asked := range askedScopes(r) {
		if !known {
			asked.Actions = []string{"pull"}
		}
		if known || strings.HasPrefix(asked.Name, "public/") {
			allowed = append(allowed, asked)
		}
	}
	return allowed
}

// sign returns a JSON web token that carries its certificate.
func (id *identity) sign(claims map[string]any) (string, error) {
	part := func(value any) string {
		text, _ := json.Marshal(value) // plain values always encode
		return base64.RawURLEncoding.EncodeToString(text)
	}
	signed := part(map[string]any{"typ": "JWT", "alg": "ES256", "x5c": id.certificate.Certificate}) + "." + part(claims)
	digest := sha256.Sum256([]byte(signed))
	r, s, err := ecdsa.Sign(rand.Reader, id.key, digest[:])
	if err != nil {
		return "", err
	}
	signature := append(r.FillBytes(make([]byte, 32)), s.FillBytes(make([]byte, 32))...)
	return signed + "." + base64.RawURLEncoding.EncodeToString(signature), nil
}
