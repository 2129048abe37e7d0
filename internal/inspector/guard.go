package inspector

import (
	"cmp"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
)

const tokenParameter = "token"

// policy allows the inspector's own files, and no script or style that is written in a page.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// guard admits only the person who has the printed address. Anyone else could run commands as them.
type guard struct {
	port  int
	token string
}

func (g guard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		origin, reads := r.Header.Get("Origin"), r.Method == http.MethodGet || r.Method == http.MethodHead
		switch {
		case !g.isOwn(r.Host):
			http.Error(w, fmt.Sprintf("The inspector answers only at 127.0.0.1:%d. Open the address that oc runtime ui printed.", g.port), http.StatusForbidden)
		case origin != "http://"+r.Host && (origin != "" || !reads):
			http.Error(w, "The inspector takes requests only from its own pages.", http.StatusForbidden)
		case reads && g.matches(r.URL.Query().Get(tokenParameter)):
			g.admit(w, r)
		case slices.ContainsFunc(r.CookiesNamed(g.cookieName()), func(c *http.Cookie) bool { return g.matches(c.Value) }):
			next.ServeHTTP(w, r)
		default:
			http.Error(w, "Open the address that oc runtime ui printed. Its token is new each time that oc starts.", http.StatusUnauthorized)
		}
	})
}

// isOwn refuses another's name that has been pointed at this machine.
func (g guard) isOwn(host string) bool {
	// A browser leaves out the default port.
	address := url.URL{Host: host}
	return (address.Hostname() == "127.0.0.1" || address.Hostname() == "localhost") && cmp.Or(address.Port(), "80") == strconv.Itoa(g.port)
}

func (g guard) matches(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(g.token)) == 1
}

// cookieName has the port, since a browser keeps one set of cookies for all of a host's.
func (g guard) cookieName() string { return fmt.Sprint("oc-ui-", g.port) }

// admit trades the token for a cookie, so that it does not stay in the address bar.
func (g guard) admit(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: g.cookieName(), Value: g.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	query := r.URL.Query()
	query.Del(tokenParameter)
	same := url.URL{Scheme: "http", Host: r.Host, Path: r.URL.Path, RawQuery: query.Encode()}
	http.Redirect(w, r, same.String(), http.StatusSeeOther)
}
