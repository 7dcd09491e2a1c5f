package web

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const (
	// maxUpload bounds a request's body, and maxUnpacked what it unpacks to.
	maxUpload   = 64 << 20
	maxUnpacked = 256 << 20
	// Bodies over smallBody are read uploadTurns at a time, which bounds memory.
	smallBody   = 1 << 20
	uploadTurns = 4

	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	sessionCookie = "synat_session"
)

// IsLoopback reports whether a host name or IP address can only mean this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// guard lets through only the requests that are meant for us, and bounds them.
func (s *Server) guard(next http.Handler) http.Handler {
	uploads, requests := make(chan struct{}, uploadTurns), newQueue()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case !s.goesBy(host):
			s.fail(w, r, http.StatusForbidden, fmt.Sprintf("this server does not go by the name %.100q: start it with --host and a token", host))
			return
		case fromElsewhere(r):
			s.fail(w, r, http.StatusForbidden, "requests from other web sites are refused")
			return
		case !s.admits(r):
			s.askForToken(w, r, "")
			return
		case r.ContentLength > maxUpload:
			s.fail(w, r, http.StatusRequestEntityTooLarge, errTooLarge.Error())
			return
		case r.ContentLength > smallBody || r.ContentLength < 0:
			uploads <- struct{}{}
			defer func() { <-uploads }()
		}
		ctx, cancel := context.WithTimeout(context.WithValue(r.Context(), addressKey{}, r.URL), answerTime)
		defer cancel()
		r = r.WithContext(ctx)
		r.Body = http.MaxBytesReader(w, r.Body, maxUpload)
		requests.run(func() { next.ServeHTTP(w, r) })
	})
}

// goesBy stops DNS rebinding, where another site's name comes to mean our address.
func (s *Server) goesBy(host string) bool {
	if IsLoopback(host) || s.Token == "" {
		return IsLoopback(host)
	}
	_, err := netip.ParseAddr(host)
	return err == nil || slices.ContainsFunc(s.Hosts, func(name string) bool { return strings.EqualFold(name, host) })
}

// fromElsewhere reports whether a page of another origin made the request. A link
// that the user follows is fine: the page that held it learns nothing.
func fromElsewhere(r *http.Request) bool {
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin", "none":
		return false
	case "":
		// Browsers send that header only to loopback and over HTTPS.
		origin := r.Header.Get("Origin")
		return origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host
	}
	return r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Dest") != "document"
}

func (s *Server) admits(r *http.Request) bool {
	if s.Token == "" || r.URL.Path == "/login" || r.URL.Path == "/healthz" || strings.HasPrefix(r.URL.Path, "/static/") {
		return true
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return s.opens(sessionOf(token))
	}
	cookie, err := r.Cookie(sessionCookie)
	return err == nil && s.opens(cookie.Value)
}

// sessionOf keeps the token itself out of the browser's cookie store.
func sessionOf(token string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(sessionCookie))
	return hex.EncodeToString(mac.Sum(nil))
}

func (s *Server) opens(session string) bool {
	return hmac.Equal([]byte(session), []byte(sessionOf(s.Token)))
}

type loginView struct{ Next, Problem string }

func (s *Server) askForToken(w http.ResponseWriter, r *http.Request, problem string) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	if isAPI(r) || r.Method != http.MethodGet && problem == "" {
		s.fail(w, r, http.StatusUnauthorized, "this server needs its token, as 'Authorization: Bearer TOKEN'")
		return
	}
	view := loginView{r.URL.RequestURI(), problem}
	if problem != "" {
		view.Next = r.PostFormValue("next")
	}
	w.Header().Set("Content-Type", htmlType)
	w.WriteHeader(http.StatusUnauthorized)
	_ = s.render(w, "login", &url.URL{}, view) // the client has gone
}

func (s *Server) login(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
	session := sessionOf(strings.TrimSpace(r.PostFormValue("token")))
	if !s.opens(session) {
		s.askForToken(w, r, "That is not this server's token.")
		return
	}
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: session, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
	// Only a path of ours may follow, and "//host" is none.
	next := &url.URL{Path: "/"}
	if asked, err := url.Parse(r.PostFormValue("next")); err == nil {
		next.Path, next.RawQuery = "/"+strings.TrimLeft(asked.Path, `/\`), asked.RawQuery
	}
	http.Redirect(w, r, next.String(), http.StatusSeeOther)
}
